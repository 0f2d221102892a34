// The values that an integer argument has had. This file is compiled into the injected libraries too.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <string_view>

namespace warpfit::capture {

// Every `stride`th integer from `lowest` to `highest`. The stride keeps a winner that has only seen counts such as 512
// and 1024 from a count of 1000, which its tiles may not divide.
struct IntegerRange {
  std::int64_t lowest = INT64_MAX;
  std::int64_t highest = INT64_MIN;
  std::uint64_t stride = 0;  // Zero while it has fewer than two values.

  static IntegerRange everything() { return {.lowest = INT64_MIN, .highest = INT64_MAX, .stride = 1}; }

  bool empty() const { return lowest > highest; }

  bool contains(std::int64_t value) const {
    if (value < lowest || value > highest) return false;
    return stride <= 1 || distance(lowest, value) % stride == 0;
  }

  // Both make this the smallest range that holds the old values and the new.
  void include(std::int64_t value) { include({.lowest = value, .highest = value}); }
  void include(const IntegerRange& other) {
    if (other.empty()) return;
    stride = empty() ? other.stride : std::gcd(std::gcd(stride, other.stride), distance(lowest, other.lowest));
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }

  bool operator==(const IntegerRange&) const = default;

 private:
  static std::uint64_t distance(std::int64_t one, std::int64_t other) {
    return static_cast<std::uint64_t>(std::max(one, other)) - static_cast<std::uint64_t>(std::min(one, other));
  }
};

constexpr bool is_integer_size(std::size_t bytes) { return bytes > 0 && bytes <= sizeof(std::int64_t); }

// The bytes must have an integer's size. All are read as signed, so an unsigned "none" of all ones lies beside zero,
// and does not stretch a range over every other value.
inline std::int64_t integer_in(std::string_view bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), bytes.size());
  const std::size_t unused_bits = 8 * (sizeof(bits) - bytes.size());
  return static_cast<std::int64_t>(bits << unused_bits) >> unused_bits;
}

}  // namespace warpfit::capture
