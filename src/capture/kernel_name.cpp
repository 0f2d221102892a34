#include "capture/kernel_name.hpp"

#include <charconv>

#include "core/demangle.hpp"

namespace warpfit::capture {
namespace {

// The last place where `wanted` stands outside all brackets. An opening bracket counts as outside its own pair.
std::size_t last_outside_brackets(std::string_view text, char wanted) {
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    const char letter = text[at];
    if (letter == '>' || letter == ')' || letter == '}') ++depth;
    if (letter == '<' || letter == '(' || letter == '{') --depth;
    if (depth == 0 && letter == wanted) return at;
  }
  return std::string_view::npos;
}

// Compilers put what is local to a file in namespaces that the source cannot name.
void erase_private_namespaces(std::string& name) {
  for (const char* start : {"(anonymous namespace)", "_INTERNAL_"}) {
    for (std::size_t at = name.find(start); at != std::string::npos; at = name.find(start, at)) {
      const std::size_t end = name.find("::", at);
      if (end == std::string::npos) break;
      name.erase(at, end + 2 - at);
    }
  }
}

std::string without_spaces(std::string_view text) {
  std::string result(text);
  std::erase(result, ' ');
  return result;
}

struct LinkedName {
  std::string_view file_id;
  std::string_view symbol;
};

// With separable compilation, nvcc registers what is local to a file as "__nv_static_LENGTH_ID_SYMBOL".
LinkedName split_linked_name(std::string_view registered) {
  constexpr std::string_view prefix = "__nv_static_";
  if (!registered.starts_with(prefix)) return {"", registered};
  std::size_t length = 0;
  const char* const end = registered.data() + registered.size();
  const std::string_view rest(std::from_chars(registered.data() + prefix.size(), end, length).ptr, end);
  const bool fits = length > 0 && length < rest.size() && rest.size() - length > 2;
  if (!fits || rest.front() != '_' || rest[length + 1] != '_') return {"", registered};
  return {rest.substr(1, length), rest.substr(length + 2)};
}

}  // namespace

std::string_view file_id_of(std::string_view registered) { return split_linked_name(registered).file_id; }

std::string source_name(const std::string& registered) {
  std::string symbol(split_linked_name(registered).symbol);
  if (!symbol.starts_with("_Z")) return symbol;
  // clang adds a suffix such as ".static.1a2b" to what is local to a file.
  const std::string mangled = symbol.substr(0, symbol.find('.'));
  std::string name = demangled(mangled);
  if (name == mangled) return symbol;
  erase_private_namespaces(name);
  if (name.ends_with(')')) name = name.substr(0, last_outside_brackets(name, '('));
  // A template's name comes with its return type.
  return name.substr(last_outside_brackets(name, ' ') + 1);
}

KernelName split_kernel_name(std::string_view name) {
  KernelName parts;
  const std::size_t open = name.ends_with('>') ? last_outside_brackets(name, '<') : std::string_view::npos;
  parts.qualified = name.substr(0, open);
  parts.plain = parts.qualified.substr(parts.qualified.rfind(':') + 1);
  if (open == std::string_view::npos) return parts;
  std::string_view list = name.substr(open + 1, name.size() - open - 2);
  while (!list.empty()) {
    const std::size_t comma = last_outside_brackets(list, ',');
    std::string_view argument = list.substr(comma + 1);
    while (argument.starts_with(' ')) argument.remove_prefix(1);
    while (argument.ends_with(' ')) argument.remove_suffix(1);
    parts.template_arguments.emplace(parts.template_arguments.begin(), argument);
    list = list.substr(0, comma == std::string_view::npos ? 0 : comma);
  }
  return parts;
}

bool kernel_matches(const std::string& symbol, std::string_view wanted) {
  if (wanted.empty()) return false;
  const std::string name = source_name(symbol);
  const std::string ending = "::" + without_spaces(wanted);
  return symbol == wanted || ("::" + without_spaces(name)).ends_with(ending) ||
         ("::" + split_kernel_name(name).qualified).ends_with(ending);
}

}  // namespace warpfit::capture
