#include "source/ptx/kernel.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace warpfit::ptx_text {
namespace {

// No extent of a block or an array is near this, and a product of two such numbers does not overflow.
constexpr std::int64_t largest_extent = std::int64_t{1} << 31;

std::int64_t times_extent(std::int64_t product, std::string_view token) {
  const std::int64_t extent = std::clamp<std::int64_t>(integer_in(token).value_or(0), 0, largest_extent);
  return std::min(product * extent, largest_extent);
}

std::string_view from_to(std::string_view first, std::string_view last) { return {first.begin(), last.end()}; }

class KernelReader {
 public:
  KernelReader(const Item& item, Kernel& kernel) : text_(item.text), kernel_(kernel) {
    do {
      advance();
    } while (!token_.empty() && token_ != item.name);
    advance();
  }

  void read() {
    if (token_ == "(") read_parameters();
    read_bounds();
    kernel_.opening_brace = token_;
    while (!token_.empty()) read_statement();
  }

 private:
  void advance() { token_ = next_token(text_, at_); }
  bool is_at_any(std::string_view marks) const {
    return token_.empty() || (token_.size() == 1 && marks.find(token_[0]) != std::string_view::npos);
  }

  void read_parameters() {
    while (!is_at_any(")")) {
      const std::size_t start = at_;
      do {
        advance();
      } while (!is_at_any(",)"));
      const Declaration parameter = Declaration::parse(text_.substr(start, at_ - start));
      if (!parameter.name.empty()) kernel_.parameters.push_back(parameter);
    }
    advance();
  }

  void read_bounds() {
    for (; !is_at_any("{"); advance()) {
      if (token_.starts_with('.')) {
        kernel_.bounds.push_back({.text = token_, .directive = token_});
      } else if (!kernel_.bounds.empty() && integer_in(token_)) {
        Bound& bound = kernel_.bounds.back();
        bound.text = from_to(bound.text, token_);
        bound.product = times_extent(bound.product, token_);
      }
    }
  }

  void read_statement() {
    const std::string_view first = token_;
    std::size_t ahead = at_;
    const bool is_label = is_name(first) && next_token(text_, ahead) == ":";
    if (first == ".loc") {
      at_ = std::min(text_.find('\n', at_), text_.size());
    } else if (is_label) {
      at_ = ahead;
    } else if (first.starts_with(".reg")) {
      read_registers();
    } else if (first.starts_with('.')) {
      while (!is_at_any(";")) advance();
    } else if (!is_at_any("{};")) {
      read_instruction();
    }
    advance();
  }

  void read_registers() {
    std::size_t bytes = 0;
    for (; !is_at_any(";"); advance()) {
      if (is_name(token_)) {
        kernel_.registers[token_] = bytes;
      } else if (const auto type = Type::parse(token_.substr(token_.rfind('.') + 1))) {
        bytes = type->width();
      }
    }
  }

  void read_instruction() {
    const std::string_view first = token_;
    Instruction instruction;
    if (token_ == "@") {
      advance();
      if (token_ == "!") advance();
      if (token_.empty()) return;
      instruction.guard = from_to(first, token_);
      advance();
    }
    std::string_view rest = token_;
    instruction.operation = rest.substr(0, rest.find('.'));
    for (std::size_t dot = rest.find('.'); dot != std::string_view::npos; dot = rest.find('.')) {
      rest.remove_prefix(dot + 1);
      instruction.modifiers.push_back(rest.substr(0, rest.find('.')));
    }
    while (!is_at_any(";")) instruction.operands.push_back(read_operand());
    if (token_.empty()) return;
    instruction.text = from_to(first, token_);
    kernel_.instructions.push_back(std::move(instruction));
  }

  Operand read_operand() {
    Operand operand;
    std::ptrdiff_t depth = 0;
    bool is_negative = false;
    for (advance(); !is_at_any(depth > 0 ? ";" : ",;"); advance()) {
      if (is_at_any("[{(")) {
        ++depth;
        operand.is_address = operand.is_address || token_ == "[";
      } else if (is_at_any("]})")) {
        --depth;
      } else if (token_ == "-") {
        is_negative = true;
      } else if (const auto number = integer_in(token_); number && operand.is_address) {
        operand.offset = is_negative ? -*number : *number;
      } else if (!is_at_any(",+|!")) {
        operand.parts.push_back(is_negative ? from_to(text_.substr(at_ - token_.size() - 1, 1), token_) : token_);
        is_negative = false;
      }
    }
    return operand;
  }

  std::string_view text_;
  Kernel& kernel_;
  std::size_t at_ = 0;
  std::string_view token_;
};

}  // namespace

std::optional<std::int64_t> integer_in(std::string_view token) {
  const bool is_hexadecimal = token.starts_with("0x") || token.starts_with("0X");
  if (is_hexadecimal) token.remove_prefix(2);
  if (token.ends_with('U')) token.remove_suffix(1);
  std::int64_t number = 0;
  const char* start = token.data();
  const char* end = start + token.size();
  const auto [stop, error] = std::from_chars(start, end, number, is_hexadecimal ? 16 : 10);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

std::optional<Type> Type::parse(std::string_view word) {
  constexpr auto prefixes = std::to_array<std::pair<std::string_view, Kind>>({{"bf", Kind::brain_float},
                                                                              {"b", Kind::bits},
                                                                              {"s", Kind::signed_integer},
                                                                              {"u", Kind::unsigned_integer},
                                                                              {"f", Kind::floating}});
  const bool is_pair = word.ends_with("x2");
  if (is_pair) word.remove_suffix(2);
  for (const auto& [prefix, kind] : prefixes) {
    if (!word.starts_with(prefix)) continue;
    const std::int64_t bits = integer_in(word.substr(prefix.size())).value_or(0);
    if (bits != 8 && bits != 16 && bits != 32 && bits != 64 && bits != 128) return std::nullopt;
    return Type{kind, static_cast<std::size_t>(bits / 8), is_pair ? 2U : 1U};
  }
  return std::nullopt;
}

Declaration Declaration::parse(std::string_view text) {
  Declaration declared;
  std::int64_t count = 1;
  std::size_t at = 0;
  for (std::string_view token = next_token(text, at); !token.empty() && token != "="; token = next_token(text, at)) {
    const bool is_space = token == ".param" || token == ".const" || token == ".global" || token == ".shared";
    const std::optional<Type> type = token.starts_with('.') ? Type::parse(token.substr(1)) : std::nullopt;
    if (is_space && declared.space.empty()) declared.space = token;
    if (type) declared.type = *type;
    if (token.starts_with(".ptr")) declared.is_pointer = true;
    if (token == ".v2" || token == ".v4") count = times_extent(count, token.substr(2));
    if (is_name(token) && declared.name.empty()) declared.name = token;
    if (token == "[") {
      declared.is_array = true;
      count = times_extent(count, next_token(text, at));
    }
  }
  declared.bytes = declared.type.width() * static_cast<std::size_t>(count);
  return declared;
}

bool Instruction::has(std::string_view modifier) const {
  return std::ranges::any_of(modifiers,
                             [modifier](std::string_view own) { return own.substr(0, own.find(':')) == modifier; });
}

std::vector<Type> Instruction::types() const {
  std::vector<Type> found;
  for (const std::string_view modifier : modifiers) {
    if (const auto type = Type::parse(modifier)) found.push_back(*type);
  }
  return found;
}

Kernel::Kernel(const Item& item) { KernelReader(item, *this).read(); }

std::int64_t Kernel::max_threads() const {
  for (const Bound& bound : bounds) {
    if (bound.directive == ".maxntid" || bound.directive == ".reqntid") return bound.product;
  }
  return 0;
}

std::size_t Kernel::register_bytes(std::string_view name) const {
  auto found = registers.find(name);
  if (found == registers.end()) found = registers.find(name.substr(0, name.find_last_not_of("0123456789") + 1));
  return found == registers.end() ? 0 : found->second;
}

}  // namespace warpfit::ptx_text
