#include "source/preprocessed/unused_code.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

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
  if (declaration.kind != Declaration::Kind::function || declaration.is_template) return false;
  const std::span<const Token> head(declaration.tokens.data(), declaration.parameters.data());
  return std::ranges::any_of(head, [](const Token& token) { return token == "global"; });
}

class UsedDeclarations {
 public:
  UsedDeclarations(const Outline& outline, const char* start)
      : outline_(outline), is_used_(outline.declarations.size()) {
    for (const Declaration& declaration : outline.declarations) {
      if (declaration.kind == Declaration::Kind::type) classes_.insert(declaration.name);
    }
    for (std::size_t index = 0; index < is_used_.size(); ++index) {
      const Declaration& declaration = outline.declarations[index];
      if (declaration.tokens.front().text.data() < start || always_stays(declaration)) {
        use(index);
      } else {
        wait_for_names(index);
      }
    }
    for (const char* name : implicit_names) mention(name);
    follow_mentions();
  }

  bool operator[](std::size_t index) const { return is_used_[index]; }

 private:
  static bool always_stays(const Declaration& declaration) {
    using enum Declaration::Kind;
    if (declaration.kind == unknown || declaration.name.starts_with("warpfit_")) return true;
    const bool is_users = !declaration.tokens.back().in_system_header;
    const bool is_free_operator = declaration.kind == operator_function && declaration.qualifier.empty();
    return is_users && (declaration.kind == assertion || is_free_operator || is_plain_kernel(declaration));
  }

  void wait_for_names(std::size_t index) {
    const Declaration& declaration = outline_.declarations[index];
    if (declaration.kind == Declaration::Kind::assertion) return;
    const bool may_be_member = !declaration.qualifier.empty();
    const bool may_be_free = !may_be_member || outline_.namespaces.contains(declaration.qualifier);
    // A member is needed where its class is. But a full specialization may name its class by an alias.
    if (may_be_member && classes_.contains(declaration.qualifier)) {
      waiting_[declaration.qualifier].push_back(index);
      if (!may_be_free && !declaration.is_full_specialization) return;
    }
    if (declaration.kind != Declaration::Kind::operator_function) return waiting_[declaration.name].push_back(index);

    // An operator is never mentioned by name, but it is of no use without the classes that it takes.
    bool takes_a_class = false;
    for (const Token& token : declaration.parameters) {
      if (!classes_.contains(token.text)) continue;
      waiting_[token.text].push_back(index);
      takes_a_class = true;
    }
    if (!takes_a_class) use(index);
  }

  void use(std::size_t index) {
    if (!is_used_[index]) unread_.push_back(index);
    is_used_[index] = true;
  }

  void mention(std::string_view name) {
    const auto waiting = waiting_.extract(name);
    if (waiting) std::ranges::for_each(waiting.mapped(), [this](std::size_t index) { use(index); });
  }

  void follow_mentions() {
    while (!unread_.empty()) {
      const std::span<const Token> tokens = outline_.declarations[unread_.back()].tokens;
      unread_.pop_back();
      for (const Token& token : tokens) {
        if (token.is_word()) mention(token.text);
      }
    }
  }

  const Outline& outline_;
  std::vector<bool> is_used_;
  std::unordered_set<std::string_view> classes_;
  std::unordered_map<std::string_view, std::vector<std::size_t>> waiting_;  // By the names that would make them used.
  std::vector<std::size_t> unread_;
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
