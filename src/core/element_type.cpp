#include "core/element_type.hpp"

#include <array>

#include "core/enum_names.hpp"

namespace warpfit {
namespace {

constexpr std::array<std::string_view, 13> names = {"i8",  "u8",  "i16",  "u16", "i32", "u32", "i64",
                                                    "u64", "f16", "bf16", "f32", "f64", "bool"};
constexpr std::array<std::size_t, 13> sizes = {1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 1};

}  // namespace

std::string_view to_string(ElementType type) { return names.at(static_cast<std::size_t>(type)); }

std::optional<ElementType> parse_element_type(std::string_view text) { return enum_named<ElementType>(names, text); }

std::vector<std::string> element_type_names() { return {names.begin(), names.end()}; }

std::size_t size_of(ElementType type) { return sizes.at(static_cast<std::size_t>(type)); }

bool is_floating(ElementType type) { return type >= ElementType::f16 && type <= ElementType::f64; }

}  // namespace warpfit
