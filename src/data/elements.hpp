// Elements of any ElementType, in bytes.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/element_type.hpp"

namespace warpfit {

struct BrainFloat {
  std::uint16_t bits = 0;

  BrainFloat() = default;
  explicit BrainFloat(double value)
      : bits(static_cast<std::uint16_t>((std::bit_cast<std::uint32_t>(static_cast<float>(value)) + 0x8000U) >> 16U)) {}
  explicit operator double() const { return std::bit_cast<float>(static_cast<std::uint32_t>(bits) << 16U); }
};

// Calls `visit` with a value of the C++ type that `type` stands for.
template <class Visit>
auto with_element_type(ElementType type, const Visit& visit) {
  switch (type) {
    case ElementType::i8:
      return visit(std::int8_t{});
    case ElementType::u8:
    case ElementType::boolean:
      return visit(std::uint8_t{});
    case ElementType::i16:
      return visit(std::int16_t{});
    case ElementType::u16:
      return visit(std::uint16_t{});
    case ElementType::i32:
      return visit(std::int32_t{});
    case ElementType::u32:
      return visit(std::uint32_t{});
    case ElementType::i64:
      return visit(std::int64_t{});
    case ElementType::u64:
      return visit(std::uint64_t{});
    case ElementType::f16:
      return visit(_Float16{});
    case ElementType::bf16:
      return visit(BrainFloat{});
    case ElementType::f32:
      return visit(float{});
    case ElementType::f64:
      break;
  }
  return visit(double{});
}

template <class T>
T load_element(const std::byte* data, std::size_t index) {
  T value;
  std::memcpy(&value, data + index * sizeof(T), sizeof(T));
  return value;
}

template <class T>
void store_element(std::byte* data, std::size_t index, T value) {
  std::memcpy(data + index * sizeof(T), &value, sizeof(T));
}

// Every byte of an element that nothing has written: NaN for floats, and an unlikely number for integers.
inline std::uint8_t poison_byte(ElementType type) { return is_floating(type) ? 0xFF : 0xA5; }

}  // namespace warpfit
