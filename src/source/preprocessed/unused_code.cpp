#include "source/preprocessed/unused_code.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "source/preprocessed/outline.hpp"

namespace warpfit::preprocessed {
namespace {

// The language looks these up by itself, for range-based loops, structured bindings, braces, typeid, new and <=>.
constexpr std::array implicit_names = {"begin",
                                       "end",
                                       "get",
                                       "tuple_size",
                                       "tuple_element",
                                       "type_info",
                                       "align_val_t",
                                       "initializer_list",
                                       "strong_ordering",
                                       "weak_ordering",
                                       "partial_ordering"};

// Other kernels share functions and variables with the tuned one, which can change how those are compiled. nvcc writes
// __global__ as an attribute.
bool is_plain_kernel(const Declaration& declaration) {
  if (declaration.kind != Declaration::Kind::function || declaration.is_template()) return false;
  const std::span<const Token> head(declaration.tokens.data(), declaration.parameters.data());
  return std::ranges::any_of(head, [](const Token& token) { return token == "global"; });
}

// The items of a list in brackets.
std::vector<std::span<const Token>> items_in(std::span<const Token> list) {
  std::vector<std::span<const Token>> items;
  std::ptrdiff_t depth = 0;
  std::size_t start = 1;
  for (std::size_t at = 0; at < list.size(); ++at) {
    if (list[at] == "(" || list[at] == "<" || list[at] == "[" || list[at] == "{") ++depth;
    if (list[at] == ")" || list[at] == ">" || list[at] == "]" || list[at] == "}") --depth;
    const bool ends_item = at + 1 == list.size() ? depth == 0 : depth == 1 && list[at] == ",";
    if (ends_item && at >= start) items.push_back(list.subspan(start, at - start));
    if (ends_item) start = at + 1;
  }
  return items;
}

std::string_view innermost_namespace(const Declaration& declaration) {
  return declaration.namespaces.empty() ? std::string_view() : declaration.namespaces.back();
}

// A declaration is used once each of its conditions is met, and a condition is met when used code mentions any one of
// its names.
using Condition = std::vector<std::string_view>;

class Conditions {
 public:
  explicit Conditions(const Outline& outline) : namespaces_(outline.namespaces) {
    for (const Declaration& declaration : outline.declarations) {
      if (declaration.kind != Declaration::Kind::type) continue;
      classes_.insert(declaration.name);
      if (declaration.qualifier.empty()) class_homes_.emplace(innermost_namespace(declaration), declaration.name);
    }
  }

  // For each declaration in turn.
  std::vector<Condition> of(const Declaration& declaration) {
    std::vector<Condition> conditions;
    // Not even a call's arguments lead into a namespace that nothing names, since their types would come from there.
    for (const std::string_view name : declaration.namespaces) conditions.push_back({name});
    if (declaration.kind == Declaration::Kind::unknown) return conditions;
    if (Condition names = names_that_find(declaration); !names.empty()) conditions.push_back(std::move(names));

    // Code that names a function needs some declaration of it, whether or not that can be called.
    const bool is_first = declared_.emplace(declaration.namespaces, declaration.name).second;
    const bool is_class = declaration.kind == Declaration::Kind::type;
    const bool is_overload = !is_first && declaration.qualifier.empty();
    if (!is_class && !is_overload) return conditions;
    for (const auto item : items_in(is_class ? declaration.template_arguments : declaration.parameters)) {
      for (const std::string_view name : names_to_match(item, declaration)) conditions.push_back({name});
    }
    return conditions;
  }

 private:
  // Empty where it may be found without any.
  Condition names_that_find(const Declaration& declaration) const {
    Condition names;
    // A member is needed where its class is. But a full specialization may name its class by an alias.
    if (classes_.contains(declaration.qualifier)) {
      names.push_back(declaration.qualifier);
      if (!namespaces_.contains(declaration.qualifier) && !declaration.is_full_specialization()) return names;
    }
    if (declaration.kind != Declaration::Kind::operator_function) {
      names.push_back(declaration.name);
      return names;
    }
    // An operator is never mentioned by name, but it is of no use without the classes that it takes.
    const std::size_t before = names.size();
    for (const Token& token : declaration.parameters) {
      if (classes_.contains(token.text)) names.push_back(token.text);
    }
    return names.size() > before ? names : Condition();
  }

  // A specialization for `std::map<K, V>`, or a template that takes one, cannot be chosen unless there is such a type.
  // Returns "std" and "map" for that, and nothing for an item of any other form, such as `enable_if<C>::type`.
  Condition names_to_match(std::span<const Token> item, const Declaration& declaration) const {
    Condition names;
    std::size_t at = 0;
    for (; at < item.size() && (item[at] == "const" || item[at] == "volatile" || item[at] == "::"); ++at) {
    }
    for (; at + 1 < item.size() && item[at + 1] == "::" && namespaces_.contains(item[at].text); at += 2)
      names.push_back(item[at].text);
    if (at == item.size()) return {};
    // Elsewhere the same name may be an alias, which can stand for any type.
    const std::string_view name = item[at].text;
    if (!class_homes_.contains({names.empty() ? innermost_namespace(declaration) : names.back(), name})) return {};
    const auto is_name = [name](const Token& token) { return token == name; };
    if (std::ranges::any_of(declaration.template_parameters, is_name)) return {};

    const bool has_arguments = at + 1 < item.size() && item[at + 1] == "<";
    // Anything that converts to the class would do for a parameter whose type is not deduced.
    const bool is_deduced = has_arguments && declaration.is_template() && !declaration.is_full_specialization();
    if (declaration.kind != Declaration::Kind::type && !is_deduced) return {};
    std::ptrdiff_t depth = 0;
    for (const Token& token : item.subspan(at + 1)) {
      depth += token == "<" ? 1 : 0;
      depth -= token == ">" ? 1 : 0;
      if (token == "=" || (depth == 0 && (token == "::" || token == "(" || token == "{" || token == "."))) return {};
    }
    names.push_back(name);
    return names;
  }

  const std::set<std::string_view>& namespaces_;
  std::unordered_set<std::string_view> classes_;
  std::set<std::pair<std::string_view, std::string_view>> class_homes_;  // A namespace, and a class in it.
  std::set<std::pair<std::vector<std::string_view>, std::string_view>> declared_;
};

bool always_stays(const Declaration& declaration) {
  using enum Declaration::Kind;
  if (declaration.name.starts_with("warpfit_")) return true;
  const bool is_users = !declaration.tokens.back().in_system_header;
  const bool is_free_operator = declaration.kind == operator_function && declaration.qualifier.empty();
  return is_users && (declaration.kind == assertion || is_free_operator || is_plain_kernel(declaration));
}

class UsedDeclarations {
 public:
  UsedDeclarations(const Outline& outline, const char* start)
      : declarations_(outline.declarations), unmet_(declarations_.size()) {
    Conditions conditions(outline);
    for (std::size_t index = 0; index < declarations_.size(); ++index) {
      const Declaration& declaration = declarations_[index];
      const std::vector<Condition> needed = conditions.of(declaration);
      if (declaration.tokens.front().text.data() < start || always_stays(declaration)) {
        unread_.push_back(index);
      } else if (declaration.kind == Declaration::Kind::assertion) {
        unmet_[index] = 1;  // A library's own checks of itself.
      } else {
        wait_for(needed, index);
      }
    }
    for (const char* name : implicit_names) mention(name);
    follow_mentions();
  }

  bool operator[](std::size_t index) const { return unmet_[index] == 0; }

 private:
  struct Wait {
    std::size_t declaration = 0;
    bool is_met = false;
  };

  void wait_for(const std::vector<Condition>& conditions, std::size_t index) {
    unmet_[index] = conditions.size();
    if (conditions.empty()) unread_.push_back(index);
    for (const Condition& names : conditions) {
      for (const std::string_view name : names) waits_by_name_[name].push_back(waits_.size());
      waits_.push_back({index});
    }
  }

  void mention(std::string_view name) {
    const auto found = waits_by_name_.extract(name);
    if (!found) return;
    for (const std::size_t number : found.mapped()) {
      Wait& wait = waits_[number];
      if (!std::exchange(wait.is_met, true) && --unmet_[wait.declaration] == 0) unread_.push_back(wait.declaration);
    }
  }

  void follow_mentions() {
    while (!unread_.empty()) {
      const Declaration& declaration = declarations_[unread_.back()];
      unread_.pop_back();
      for (const std::string_view name : declaration.namespaces) mention(name);
      for (const Token& token : declaration.tokens) {
        if (token.is_word()) mention(token.text);
      }
    }
  }

  const std::vector<Declaration>& declarations_;
  std::vector<std::size_t> unmet_;  // How many conditions of each declaration.
  std::vector<Wait> waits_;
  std::unordered_map<std::string_view, std::vector<std::size_t>> waits_by_name_;
  std::vector<std::size_t> unread_;  // Used declarations whose mentions have yet to be followed.
};

// Other pragmas, such as `unroll` and `nv_exec_check_disable`, belong to the code that follows them.
bool outlasts_its_declaration(std::string_view line) {
  if (!line.starts_with("#pragma")) return line.starts_with("# ");
  return std::ranges::any_of(std::array{"pack", "push", "pop", "diag"},
                             [line](const char* word) { return line.find(word) != std::string_view::npos; });
}

void append_blanked(std::string_view code, std::string& result) {
  for (std::size_t end = code.find('\n'); end != std::string_view::npos; end = code.find('\n')) {
    if (outlasts_its_declaration(code.substr(0, end))) result += code.substr(0, end);
    result += '\n';
    code.remove_prefix(end + 1);
  }
}

}  // namespace

std::string without_unused_code(std::string_view text, std::size_t start) {
  const std::vector<Token> tokens = tokens_of(text);
  const Outline outline = outline_of(tokens);
  const UsedDeclarations is_used(outline, text.data() + std::min(start, text.size()));
  const auto end_of = [text](const Token& token) {
    return static_cast<std::size_t>(token.text.data() - text.data()) + token.text.size();
  };
  std::string result;
  std::size_t copied = 0;
  for (std::size_t index = 0; index < outline.declarations.size(); ++index) {
    if (is_used[index]) continue;
    // It starts after the token before it, so that the pragmas ahead of it go too.
    const std::span<const Token> unused = outline.declarations[index].tokens;
    const std::size_t from = unused.data() == tokens.data() ? 0 : end_of(*(unused.data() - 1));
    result += text.substr(copied, from - copied);
    copied = end_of(unused.back());
    append_blanked(text.substr(from, copied - from), result);
  }
  return result.append(text.substr(copied));
}

}  // namespace warpfit::preprocessed
