#include "core/records.hpp"

#include <array>

#include "core/enum_names.hpp"

namespace warpfit {
namespace {

constexpr std::array<std::string_view, 3> origin_names = {"measured", "replayed", "imported"};
constexpr std::array<std::string_view, 3> reach_names = {"unchecked", "nearby", "own_size"};

}  // namespace

std::string_view to_string(Origin origin) { return origin_names.at(static_cast<std::size_t>(origin)); }

std::optional<Origin> parse_origin(std::string_view text) { return enum_named<Origin>(origin_names, text); }

std::string_view to_string(Reach reach) { return reach_names.at(static_cast<std::size_t>(reach)); }

std::optional<Reach> parse_reach(std::string_view text) { return enum_named<Reach>(reach_names, text); }

bool Context::is_emulated() const { return compiler.ends_with("emulator)"); }

std::string Context::place() const { return device.name + (size.empty() ? "" : " at " + size.text()); }

std::string_view source_part(std::string_view fingerprint) { return fingerprint.substr(0, fingerprint.find('+')); }

std::string_view data_part(std::string_view fingerprint) {
  const std::size_t plus = fingerprint.find('+');
  return plus == std::string_view::npos ? std::string_view() : fingerprint.substr(plus + 1);
}

}  // namespace warpfit
