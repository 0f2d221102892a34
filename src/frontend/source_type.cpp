#include "frontend/source_type.hpp"

#include <fmt/core.h>

namespace warpfit {
namespace {

void collect_leaves(const SourceType& type, const std::string& path, std::size_t offset,
                    std::vector<TypeLeaf>& leaves) {
  using Kind = SourceType::Kind;
  if (type.kind == Kind::record || type.kind == Kind::vector || type.kind == Kind::complex) {
    for (const SourceField& field : type.fields) {
      collect_leaves(field.type, path.empty() ? field.name : path + "." + field.name, offset + field.offset, leaves);
    }
    return;
  }
  if (type.kind != Kind::array) {
    leaves.push_back({.path = path, .offset = offset, .type = &type});
    return;
  }
  const SourceType* element = &type;
  std::size_t count = 1;
  for (; element->kind == Kind::array; element = &element->inner()) count *= element->count;
  if (count == 0 || (element->kind == Kind::record && element->fields.empty())) return;
  if (element->fields.empty()) {
    leaves.push_back({.path = path, .offset = offset, .count = count, .type = element});
    return;
  }
  for (std::size_t i = 0; i < type.count; ++i) {
    collect_leaves(type.inner(), fmt::format("{}[{}]", path, i), offset + i * type.inner().size, leaves);
  }
}

}  // namespace

bool SourceType::operator==(const SourceType& other) const = default;

std::vector<TypeLeaf> leaves_of(const SourceType& type) {
  std::vector<TypeLeaf> leaves;
  collect_leaves(type, "", 0, leaves);
  return leaves;
}

SourceType number_type(ElementType element) {
  return {.kind = element == ElementType::boolean ? SourceType::Kind::boolean : SourceType::Kind::number,
          .name = std::string(to_string(element)),
          .size = size_of(element),
          .alignment = size_of(element),
          .element = element};
}

}  // namespace warpfit
