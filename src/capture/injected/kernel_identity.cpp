#include "capture/injected/kernel_identity.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <cinttypes>
#include <cstdio>

namespace warpfit::capture {
namespace {

constexpr std::string_view unchecked_prefix = "unchecked-";
constexpr char before_device = '@';

std::string hash_text(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  std::array<char, 33> text{};
  std::snprintf(text.data(), text.size(), "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
  return text.data();
}

}  // namespace

Digest& Digest::add(std::string_view field) {
  fields_ += hash_text(field);
  return *this;
}

std::string Digest::hex() const { return hash_text(fields_); }

std::string code_text(std::string_view symbol, std::string_view program, bool is_checked, std::string_view device) {
  return std::string(is_checked ? "" : unchecked_prefix) + Digest().add(symbol).add(program).hex() + before_device +
         hash_text(device);
}

bool is_checked_code(std::string_view code) { return !code.starts_with(unchecked_prefix); }

bool differ_only_in_device(std::string_view code, std::string_view other) {
  return code != other && code.substr(0, code.find(before_device)) == other.substr(0, other.find(before_device));
}

}  // namespace warpfit::capture
