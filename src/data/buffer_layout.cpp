#include "data/buffer_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "core/text.hpp"
#include "frontend/source_type.hpp"

namespace warpfit {
namespace {

// Elements pass through a fixed staging buffer, and each field costs a launch in every check.
constexpr std::size_t most_element_bytes = std::size_t{1} << 20;
constexpr std::size_t most_element_fields = 4096;

Field field_of(const TypeLeaf& leaf) {
  const SourceType& type = *leaf.type;
  Field field{.path = leaf.path, .offset = leaf.offset, .count = leaf.count, .type = type.element};
  if (type.kind == SourceType::Kind::boolean) {
    field.type = ElementType::boolean;
  } else if (type.kind == SourceType::Kind::pointer) {
    field.type = type.size == sizeof(std::uint32_t) ? ElementType::u32 : ElementType::u64;
    field.is_pointer = true;
  } else if (type.kind == SourceType::Kind::opaque) {
    field.type = ElementType::u8;
    field.count *= type.size;
  }
  for (const SourceType::Enumerator& enumerator : type.enumerators) field.enumerators.push_back(enumerator.value);
  return field;
}

}  // namespace

ContentSource source_of_bytes(std::span<const std::byte> content) {
  if (content.empty()) return {};
  return [content](std::span<std::byte> piece) mutable {
    std::memcpy(piece.data(), content.data(), piece.size());
    content = content.subspan(piece.size());
  };
}

bool ElementLayout::is_uniform() const {
  std::size_t bytes = 0;
  for (const Field& field : fields) {
    if (field.type != fields.front().type) return false;
    bytes += field.count * size_of(field.type);
  }
  return bytes == size;
}

ElementLayout element_layout(ElementType type) {
  return {std::string(to_string(type)), size_of(type), {{.type = type}}};
}

ElementLayout element_layout(const SourceType& type, const std::string& spelling) {
  if (type.size > most_element_bytes) {
    throw InputError(fmt::format("the type '{}' has {} bytes, over the limit of {} for a buffer's element", spelling,
                                 type.size, most_element_bytes));
  }
  ElementLayout layout{spelling, type.size};
  for (const TypeLeaf& leaf : leaves_of(type)) {
    if (Field field = field_of(leaf); field.count > 0) layout.fields.push_back(std::move(field));
  }
  if (type.size == 0 || layout.fields.empty()) {
    throw InputError(fmt::format("the type '{}' holds no data, or is declared but never defined", spelling));
  }
  if (layout.fields.size() > most_element_fields) {
    throw InputError(fmt::format("the type '{}' has {} fields, over the limit of {} for a buffer's element", spelling,
                                 layout.fields.size(), most_element_fields));
  }
  // cuComplex is only an alias of float2, so its name is all that says that it is one number.
  const bool named_complex = layout.fields.size() == 2 && lower_case(spelling).find("complex") != std::string::npos;
  for (std::size_t i = 1; i < layout.fields.size(); ++i) {
    const Field& before = layout.fields[i - 1];
    Field& field = layout.fields[i];
    field.is_imaginary =
        field.type == before.type && (named_complex || (before.path.ends_with("real") && field.path.ends_with("imag")));
  }
  return layout;
}

BufferLayout::BufferLayout(ElementLayout declared, std::size_t elements)
    : element(std::move(declared)), count(elements), segments{{0, count, element}} {}

void BufferLayout::check_as(const ElementLayout& layout, std::size_t offset) {
  const auto add = [this](std::size_t first, std::size_t end, const ElementLayout& of) {
    const std::size_t whole = (end - first) / of.size;
    if (whole > 0) segments.push_back({first, whole, of});
    if (const std::size_t rest = first + whole * of.size; rest < end) {
      segments.push_back({rest, end - rest, element_layout(ElementType::u8)});
    }
  };
  std::erase_if(segments, [offset](const Segment& segment) { return segment.offset >= offset; });
  if (!segments.empty()) {
    const Segment cut = std::move(segments.back());
    segments.pop_back();
    add(cut.offset, offset, cut.element);
  }
  add(offset, bytes(), layout);
}

}  // namespace warpfit
