#include "source/preprocessed/outline.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

namespace warpfit::preprocessed {
namespace {

using DeclarationKind = Declaration::Kind;

// Compilers allow no more. What lies deeper is not outlined.
constexpr std::size_t deepest_scope = 256;

class OutlineReader {
 public:
  explicit OutlineReader(std::span<const Token> tokens) : tokens_(tokens) {}

  Outline read() {
    while (at_ < tokens_.size()) {
      if (is_at({"}", ";"})) {
        if (peek() == "}" && scopes_.size() > 1) scopes_.pop_back();
        ++at_;
      } else if (!enter_scope()) {
        read_declaration();
      }
    }
    return std::move(outline_);
  }

 private:
  Token peek(std::size_t ahead = 0) const { return at_ + ahead < tokens_.size() ? tokens_[at_ + ahead] : Token(); }
  bool is_at(std::initializer_list<std::string_view> texts) const {
    return std::ranges::find(texts, peek().text) != texts.end();
  }
  bool is_at_end() const { return at_ >= tokens_.size(); }

  // One token, or all of a pair of brackets.
  void skip() {
    std::ptrdiff_t depth = 0;
    do {
      if (is_at({"(", "[", "{"})) ++depth;
      if (is_at({")", "]", "}"})) --depth;
      if (!is_at_end()) ++at_;
    } while (depth > 0 && !is_at_end());
  }

  void skip_template_arguments() {
    std::ptrdiff_t depth = 0;
    do {
      // Each half of <=, <<, >= and -> is a token here.
      const bool is_joined = peek(1).text.data() == peek().text.data() + 1;
      const bool is_less = peek() == "<" && (peek(1) == "=" || peek(1) == "<");
      const bool is_other_operator = is_less || (peek() == ">" && peek(1) == "=") || (peek() == "-" && peek(1) == ">");
      if (is_joined && is_other_operator) {
        ++at_;
      } else {
        depth += peek() == "<" ? 1 : 0;
        depth -= peek() == ">" ? 1 : 0;
      }
      skip();
    } while (depth > 0 && !is_at_end() && peek() != ";");
  }

  // An attribute, or anything else whose parentheses are not a function's.
  bool skip_specifier() {
    if (peek() == "[" && peek(1) == "[") {
      skip();
      return true;
    }
    const bool takes_parentheses = is_at({"__attribute__", "__attribute", "alignas", "decltype", "__decltype",
                                          "__typeof__", "__typeof", "explicit", "requires"});
    if (!takes_parentheses || peek(1) != "(") return false;
    ++at_;
    skip();
    return true;
  }

  // The opening of a namespace or of `extern "C" {`.
  bool enter_scope() {
    const std::size_t start = at_;
    std::vector<std::string_view> namespaces = scopes_.back();
    if (peek() == "extern" && peek(1).text.starts_with('"')) {
      at_ += 2;
    } else if (peek() == "namespace" || (peek() == "inline" && peek(1) == "namespace")) {
      read_namespace_names(namespaces);
    }
    if (at_ == start || peek() != "{") {
      at_ = start;
      return false;
    }
    ++at_;
    if (scopes_.size() == deepest_scope) at_ = tokens_.size();
    scopes_.push_back(std::move(namespaces));
    return true;
  }

  // An alias is a namespace too, though it opens none.
  void read_namespace_names(std::vector<std::string_view>& to_be_named) {
    bool is_inline = false;
    while (!is_at_end() && !is_at({"{", "=", ";"})) {
      if (skip_specifier()) continue;
      is_inline = is_inline || peek() == "inline";
      if (peek().is_word() && !is_at({"inline", "namespace"})) {
        const std::string_view name = peek().text;
        outline_.namespaces.insert(name);
        // It may be opened again without the keyword.
        if (std::exchange(is_inline, false)) inline_namespaces_.insert(name);
        if (!inline_namespaces_.contains(name) && to_be_named.size() < deepest_scope) to_be_named.push_back(name);
      }
      skip();
    }
  }

  std::span<const Token> read_template_list() {
    const std::size_t open = at_;
    skip_template_arguments();
    return tokens_.subspan(open, at_ - open);
  }

  void read_declaration() {
    const std::size_t start = at_;
    Declaration declaration{.namespaces = scopes_.back()};
    while (peek() == "template" && peek(1) == "<") {
      ++at_;
      const std::span<const Token> parameters = read_template_list();
      if (!declaration.is_template()) declaration.template_parameters = parameters;
    }
    const bool may_have_body = read_head(declaration);
    read_rest(declaration, may_have_body);
    if (at_ == start) ++at_;
    declaration.tokens = tokens_.subspan(start, at_ - start);
    outline_.declarations.push_back(std::move(declaration));
  }

  // What the words before the first bracket, `=` or `;` have said.
  struct Head {
    std::size_t words_after_class_key = 0;
    bool has_class_key = false;
    bool is_unusual = false;
    bool is_qualified = false;  // The next word follows "::".
  };

  void read_head_token(Declaration& declaration, Head& head) {
    if (is_at({"enum", "namespace", "asm", "__asm__", "__asm"})) head.is_unusual = true;
    if (is_at({"struct", "class", "union"})) {
      head.has_class_key = true;
      declaration.name = {};
    } else if (peek().is_word() && !is_at({"final", "template", "typename"})) {
      declaration.qualifier = head.is_qualified ? declaration.name : std::string_view();
      declaration.name = peek().text;
      declaration.template_arguments = {};
      if (head.has_class_key && !head.is_qualified) ++head.words_after_class_key;
    }
    if (peek() != "~" && peek() != "template") head.is_qualified = peek() == "::";
    ++at_;
  }

  // Reads as far as the declared name. Returns whether a function's body may follow.
  bool read_head(Declaration& declaration) {
    Head head;
    while (!is_at_end() && !is_at({"(", "{", "}", "=", ";", ":", ","})) {
      if (skip_specifier()) continue;
      if (peek() == "[") break;
      if (peek() == "<") {
        declaration.template_arguments = read_template_list();
      } else {
        read_head_token(declaration, head);
        if (declaration.name == "operator") return read_operator(declaration);
      }
    }
    if (peek() == "(") return read_parameters(declaration, DeclarationKind::function);
    const bool is_class = head.has_class_key && head.words_after_class_key == 1;
    if (!head.is_unusual && !declaration.name.empty())
      declaration.kind = is_class ? DeclarationKind::type : DeclarationKind::other;
    // What `using a::b;` declares is b, whatever a is.
    if (declaration.kind == DeclarationKind::other && !declaration.is_template()) declaration.qualifier = {};
    return false;
  }

  bool read_operator(Declaration& declaration) {
    if (peek() == "(" && peek(1) == ")") at_ += 2;
    while (!is_at_end() && !is_at({"(", ";"})) ++at_;
    return peek() == "(" && read_parameters(declaration, DeclarationKind::operator_function);
  }

  bool read_parameters(Declaration& declaration, DeclarationKind kind) {
    const std::size_t open = at_;
    skip();
    declaration.parameters = tokens_.subspan(open, at_ - open);
    // In `int (*pointer)(int)` and `T (max)(T, T)`, the name is inside the first parentheses.
    const bool is_name_inside = is_at({"(", "["}) && peek(1) != "[";
    if (declaration.name == "static_assert") {
      declaration.kind = DeclarationKind::assertion;
    } else if (!is_name_inside && !is_at({","}) && !declaration.name.empty()) {
      declaration.kind = kind;
    }
    return true;
  }

  // To the semicolon, or to the end of a function's body.
  void read_rest(Declaration& declaration, bool may_have_body) {
    bool in_base_classes = declaration.kind == DeclarationKind::type;
    while (!is_at_end() && !is_at({";", "}"})) {
      const bool is_braced = peek() == "{";
      const bool may_declare_more = !declaration.is_template() && !may_have_body && !in_base_classes;
      if (peek() == "," && may_declare_more) declaration.kind = DeclarationKind::unknown;
      skip();
      if (!is_braced) continue;
      // Braces also stand among a constructor's initializers, and in types and conditions.
      if (may_have_body && !is_at({",", "{", ".", ">", "&", "|", "catch"})) return;
      while (in_base_classes && skip_specifier()) {
      }
      // In `struct A {} a;` there is a second name.
      if (in_base_classes && !is_at({";", ">", ",", "{"})) declaration.kind = DeclarationKind::unknown;
      in_base_classes = false;
    }
    if (peek() == ";") ++at_;
  }

  std::span<const Token> tokens_;
  std::size_t at_ = 0;
  Outline outline_;
  std::vector<std::vector<std::string_view>> scopes_{1};  // The namespaces of each that is open.
  std::set<std::string_view> inline_namespaces_;
};

}  // namespace

Outline outline_of(std::span<const Token> tokens) { return OutlineReader(tokens).read(); }

}  // namespace warpfit::preprocessed
