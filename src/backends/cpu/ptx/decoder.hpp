// Turns the statements of a kernel into instructions. The decoder reads a statement and knows its names; a function of
// the opcode's family then takes the modifiers and operands that it understands. If any is left over, the statement is
// not supported, so nothing is ever run with a modifier ignored by accident.
#pragma once

#include <initializer_list>
#include <map>

#include "backends/cpu/ptx/warp.hpp"

namespace warpfit::ptx {

class Decoder {
 public:
  using Words = std::initializer_list<std::string_view>;

  Decoder(std::shared_ptr<const Module> module, std::size_t shared_gap);
  Kernel decode(const Module::Function& entry) &&;

  // The present statement. A modifier, which is given without its dot, can be taken once.
  std::string_view opcode() const { return opcode_; }
  bool take(std::string_view modifier);
  // The index of the first of `words` that the statement has, in the statement's order, or else -1.
  int take_one(Words words);
  // The first modifier that begins with `prefix`, or an empty one.
  std::string_view take_prefixed(std::string_view prefix);
  std::optional<Type> take_optional_type();
  Type take_type();
  Space take_space();
  // Whether the statement has a floating-point type, without taking it.
  bool has_float_type() const;
  void require(bool supported) const;
  // For a hint, which cannot change a result.
  void ignore_rest();

  // Its operands, by position. The plural forms take a list in braces, a pair "a|b", or a single operand.
  std::size_t operand_count() const { return operands_.size(); }
  bool is_list(std::size_t index) const { return index < operands_.size() && operands_[index].form == '{'; }
  bool is_predicate(std::size_t index) { return find(terms(index, " ").front()).is_predicate; }
  bool is_literal(std::size_t index) { return terms(index, " ").front().name.empty(); }
  Register source(std::size_t index, Type type = u64);
  std::vector<Register> sources(std::size_t index, Type type = u64);
  Register result(std::size_t index = 0);
  std::vector<Register> results(std::size_t index = 0);
  // The low and the high half of a 128-bit register.
  std::vector<Register> halves(std::size_t index);
  Bits literal(std::size_t index);
  // An instruction whose first source is the address in that operand.
  Instruction access(std::size_t index, Space space);

  Register constant(Bits value);
  // A register that lasts until the end of the statement.
  Register temporary();
  void emit(Instruction instruction);
  void emit(Handler run, std::array<Register, 6> operands, Mode mode = {});
  // Emits `run` with the result and then `count` sources of the mode's type.
  void emit_simple(Handler run, std::size_t count, Mode mode, Scalar scalar = nullptr);
  void emit_branch();
  void emit_indexed_branch();
  void emit_call();
  bool in_kernel() const { return routine_ == 0; }

 private:
  struct Term {
    std::string_view name;  // Empty for a literal.
    std::string_view axis;  // The ".x" of a special register.
    Literal literal;        // After a name, an offset.
    bool negated = false;
  };
  struct Operand {
    char form = ' ';  // Or its opening bracket.
    std::vector<Term> terms;
    bool used = false;
  };
  // A register, or a variable at `slot` from the address in `base`.
  struct Symbol {
    bool is_register = false;
    bool is_predicate = false;
    bool is_wide = false;  // Of 128 bits, in two rows.
    Register base = zero_register;
    Space space = Space::generic;
    Slot slot;
  };
  struct Scope {
    std::unordered_map<std::string_view, Symbol> symbols;
    std::unordered_map<std::string_view, std::pair<std::size_t, Symbol>> register_ranges;
    std::unordered_map<std::string_view, std::size_t> labels;
    std::unordered_map<std::string_view, std::vector<std::string_view>> branch_tables;
    std::vector<std::pair<std::size_t, std::string_view>> open_branches;
    std::size_t frame_start = 0;
  };

  // Functions and statements.
  std::size_t routine_for(const Module::Function& function);
  void decode_routine(const Module::Function& function);
  void open_scope();
  void close_scope();
  void read_directive();
  void read_location();
  void read_label(std::string_view name);
  void read_statement();
  Operand read_operand();
  Term read_term();
  void apply_guard(std::size_t first, std::size_t first_branch, bool value);
  [[noreturn]] void fail(const std::string& what) const;

  // Names.
  Register new_register();
  Slot declare(const Declaration& declared, Space space, std::size_t& end);
  Symbol place_shared(const Declaration& declared);
  Symbol find(const Term& term);
  std::optional<Symbol> find_local(std::string_view name);
  std::optional<Symbol> find_in_module(std::string_view name);
  std::optional<Register> find_special(const Term& term);
  const std::vector<Term>& terms(std::size_t index, std::string_view forms);
  Register value_of(const Term& term, Type type);
  std::vector<Slot> slots(std::size_t index);

  Kernel kernel_;
  std::size_t shared_gap_;
  std::size_t shared_end_ = reserved_shared_bytes;
  std::size_t dynamic_shared_alignment_ = 16;
  Register dynamic_shared_ = zero_register;
  std::unordered_map<Bits, Register> constants_;
  std::map<std::string, Register> specials_;
  std::unordered_map<std::string_view, Symbol> module_shared_;
  std::vector<const Module::Function*> functions_;  // Parallel to the kernel's routines.
  bool calls_indirectly_ = false;

  Lexer lexer_;
  std::size_t routine_ = 0;
  std::vector<Scope> scopes_;
  std::size_t frame_end_ = 0;
  Site site_;
  std::string_view function_file_;
  std::map<std::array<std::size_t, 3>, Site> sites_;  // By the file, line and column of a .loc directive.

  std::string_view opcode_;
  std::string_view spelling_;  // The opcode with its modifiers.
  std::vector<std::string_view> modifiers_;
  std::vector<Operand> operands_;
  Register next_temporary_ = first_temporary;
};

// The families of instructions. Each returns false if the statement is not one of its own. They run once for
// each statement, so they are marked cold, which makes them quicker to build.
[[gnu::cold]] bool decode_control(Decoder& decoder);
[[gnu::cold]] bool decode_memory(Decoder& decoder);
[[gnu::cold]] bool decode_asynchronous(Decoder& decoder);
[[gnu::cold]] bool decode_comparison(Decoder& decoder);
[[gnu::cold]] bool decode_conversion(Decoder& decoder);
[[gnu::cold]] bool decode_float(Decoder& decoder);
[[gnu::cold]] bool decode_integer(Decoder& decoder);
[[gnu::cold]] bool decode_exchange(Decoder& decoder);
[[gnu::cold]] bool decode_matrix(Decoder& decoder);
// The forms of mov and atom with .b128.
[[gnu::cold]] void decode_wide_move(Decoder& decoder);
[[gnu::cold]] void decode_wide_atomic(Decoder& decoder);

// Null for a name that is not a special register, or not a function of CUDA's device library.
Special special_register(std::string_view name);
Handler clock_register(std::string_view name);
Handler library_function(std::string_view name, const Call& call);

// Operations that several families build on.
Handler copy_handler();
Handler add_handler();
Handler fence_handler();
Handler select_handler();
Handler logic_handler(std::string_view name);  // "and", "or" or "xor".
// The arithmetic of atomics and reductions: "add", "min" and so on. Null if the type has no such operation.
Scalar combining_operation(std::string_view name, Type type);
Scalar float_operation(std::string_view name, Type type);
// Applies `scalar` to each element of the mode's floating-point type, with its .ftz, .sat and .relu.
Bits apply_float(Scalar scalar, Mode mode, Bits a, Bits b, Bits c);
// The .sat and .relu of a floating-point result.
double clamp_result(double value, Mode mode);
Rounding take_rounding(Decoder& decoder);
// Takes the modifiers that steer caches, and says whether a cache policy follows as a last operand.
bool take_cache_hints(Decoder& decoder);

}  // namespace warpfit::ptx
