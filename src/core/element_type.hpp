// The types of buffer elements and scalar arguments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit {

// `boolean` is one byte that holds 0 or 1, and is spelt "bool".
enum class ElementType : std::uint8_t { i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, boolean };

std::string_view to_string(ElementType type);
std::optional<ElementType> parse_element_type(std::string_view text);
std::vector<std::string> element_type_names();
std::size_t size_of(ElementType type);
bool is_floating(ElementType type);

}  // namespace warpfit
