// The `args` of a launch and the entries of [variables].
#include <fmt/core.h>

#include "core/text.hpp"
#include "problem_file/problem_tables.hpp"

namespace warpfit {
namespace {

bool declares(const TomlNode& root, std::string_view table, std::string_view name) {
  const TomlNode* entries = root.find(table);
  return entries != nullptr && entries->find(name) != nullptr;
}

// Whether the parenthesis at `open` is the one that the text ends with: true of "f32(a + b)", not of "f32(a) + f32(b)".
bool encloses_the_rest(std::string_view text, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < text.size(); ++at) {
    depth += text[at] == '(' ? 1 : text[at] == ')' ? -1 : 0;
    if (depth == 0) return at + 1 == text.size();
  }
  return false;
}

// Inside a table of fields the source gives the types, so there a value needs none.
ArgumentSpec read_single_argument(const TomlNode& node, const TomlNode& root, bool typed_by_source) {
  const Expression zero("0", node.place);
  if (!node.scalar().is_string()) {
    if (typed_by_source) return {.kind = ArgumentSpec::Kind::untyped, .value = node.expression()};
    node.refuse(fmt::format("has a number with no type; write \"{}({})\"", node.value.is_float() ? "f32" : "i32",
                            node.value.text()));
  }
  const std::string_view text = trim(node.text());
  if (declares(root, "buffers", text)) return {.name = std::string(text), .value = zero};
  if (text == "null") return {.kind = ArgumentSpec::Kind::null, .value = zero};
  const std::size_t plus = text.find('+');
  if (const std::string_view head = trim(text.substr(0, plus)); declares(root, "buffers", head)) {
    return {.name = std::string(head), .value = Expression(std::string(trim(text.substr(plus + 1))), node.place)};
  }
  const std::size_t open = text.find('(');
  const std::string type(trim(text.substr(0, open)));
  if (typed_by_source &&
      !(encloses_the_rest(text, open) && (parse_element_type(type) || declares(root, "size", type)))) {
    return {.kind = ArgumentSpec::Kind::untyped, .value = node.expression()};
  }
  // Checking the problem's names reports what is neither a buffer nor typed.
  if (open == std::string_view::npos || !text.ends_with(')') || plus < open)
    return {.name = std::string(text), .value = zero};
  return {.kind = type == "local" ? ArgumentSpec::Kind::local : ArgumentSpec::Kind::scalar,
          .name = type,
          .value = Expression(std::string(text.substr(open + 1, text.size() - open - 2)), node.place)};
}

}  // namespace

ArgumentSpec read_argument(const TomlNode& node, const TomlNode& root, bool typed_by_source) {
  if (node.kind == TomlNode::Kind::scalar) return read_single_argument(node, root, typed_by_source);
  const bool by_name = node.kind == TomlNode::Kind::table;
  if (!by_name && node.children.empty()) node.refuse("has an empty list; a struct of zeros is {}");
  ArgumentSpec structure{.kind = ArgumentSpec::Kind::structure, .value = Expression("0", node.place)};
  for (const TomlNode& child : node.children) {
    ArgumentSpec& member = structure.members.emplace_back(read_argument(child, root, typed_by_source || by_name));
    if (member.kind == ArgumentSpec::Kind::local) child.refuse("has local memory inside a struct");
    if (by_name && child.key.empty()) child.refuse("is not a field's name");
    if (by_name) member.field = child.key;
  }
  return structure;
}

}  // namespace warpfit
