// Where the numbers of a buffer lie, so that each can be filled and checked by its own type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/element_type.hpp"

namespace warpfit {

struct SourceType;

using Bytes = std::vector<std::byte>;
// Each call writes the next whole elements of a buffer's content, so that no copy of all of it need exist.
using ContentSource = std::function<void(std::span<std::byte>)>;
// `content` outlives the result, which is empty if `content` is.
ContentSource source_of_bytes(std::span<const std::byte> content);

// `count` neighbouring numbers of one type inside an element.
struct Field {
  std::string path;  // "origin.x"; empty where the element is a number or an array of them.
  std::size_t offset = 0;
  std::size_t count = 1;
  ElementType type = ElementType::u8;
  std::vector<std::int64_t> enumerators;  // The values of an enumeration.
  bool is_pointer = false;
  bool is_imaginary = false;  // It shares its scale with the field before it, which is the real part.
};

struct ElementLayout {
  std::string name;
  std::size_t size = 0;
  std::vector<Field> fields;  // By rising offset. The bytes that they leave out are padding, which is never checked.

  // Whether it is nothing but numbers of one type, with no padding: a float, a float4, a complex number.
  bool is_uniform() const;
  bool is_number() const { return fields.size() == 1 && size == size_of(fields.front().type); }
};

ElementLayout element_layout(ElementType type);
// `spelling` is the name that the problem gives it. Throws InputError for a type that cannot be a buffer's element.
ElementLayout element_layout(const SourceType& type, const std::string& spelling);

// An array of equal elements inside a buffer.
struct Segment {
  std::size_t offset = 0;
  std::size_t count = 0;
  ElementLayout element;

  std::size_t bytes() const { return count * element.size; }
};

struct BufferLayout {
  ElementLayout element;  // As declared: what counts, offsets and fills refer to.
  std::size_t count = 0;
  std::vector<Segment> segments;  // As checked. They cover the buffer, in order.
  std::size_t shift = 0;          // The buffer starts this many bytes past an aligned address.
  bool unordered = false;         // The elements of each segment may come out in any order.

  BufferLayout(ElementLayout declared, std::size_t elements);

  std::size_t bytes() const { return count * element.size; }
  // From byte `offset` to the end, the buffer is checked as elements of `layout`, and what is left over byte by byte.
  void check_as(const ElementLayout& layout, std::size_t offset);
};

}  // namespace warpfit
