// The half of the decoder that gives registers their rows and variables their addresses.
#include <fmt/core.h>

#include <charconv>

#include "backends/cpu/ptx/decoder.hpp"
#include "backends/cpu/ptx/limits.hpp"
#include "core/demangle.hpp"

namespace warpfit::ptx {

std::string demangled(std::string_view name) {
  // The demangler's time and stack grow quickly with a name's length.
  constexpr std::size_t longest = 1024;
  return warpfit::demangled(std::string(name.substr(0, longest)));
}

Register Decoder::new_register() {
  if (kernel_.registers == max_registers) fail(fmt::format("a kernel may use {} registers", max_registers));
  return kernel_.registers++;
}

Register Decoder::constant(Bits value) {
  if (const auto known = constants_.find(value); known != constants_.end()) return known->second;
  return constants_[value] = kernel_.constants.emplace_back(new_register(), value).first;
}

Slot Decoder::declare(const Declaration& declared, Space space, std::size_t& end) {
  const Slot slot = {align_up(end, declared.alignment), declared.bytes};
  end = slot.offset + slot.bytes;
  const bool is_local = space == Space::local;
  if (const std::size_t limit = is_local ? max_local_bytes : max_parameter_bytes; end > limit) {
    throw TooLarge(fmt::format("{} needs over {} bytes of {}", demangled(functions_[routine_]->name), limit,
                               is_local ? "local memory for each thread" : "parameters"));
  }
  Routine& routine = kernel_.routines[routine_];
  if (is_local) routine.frame_bytes = std::max(routine.frame_bytes, end);
  scopes_.back().symbols[declared.name] = {
      .base = is_local ? routine.frame : Register{zero_register}, .space = space, .slot = slot};
  return slot;
}

Decoder::Symbol Decoder::place_shared(const Declaration& declared) {
  // Much real code reads a shared array as float4 without asking for that alignment, and gets it from the assembler.
  constexpr std::size_t vector_bytes = 16;
  const Slot slot = {align_up(shared_end_ + shared_gap_, std::max(declared.alignment, vector_bytes)), declared.bytes};
  shared_end_ = slot.offset + slot.bytes;
  kernel_.static_shared_bytes = align_up(kernel_.static_shared_bytes, declared.alignment) + declared.bytes;
  kernel_.shared_variables.emplace_back(declared.name, slot);
  return {.space = Space::shared, .slot = slot};
}

std::optional<Decoder::Symbol> Decoder::find_local(std::string_view name) {
  // "%r12" is declared as "%r<N>".
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  std::size_t number = ~std::size_t{0};
  std::from_chars(name.data() + stem.size(), name.data() + name.size(), number);
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    auto found = scope->symbols.find(name);
    if (found == scope->symbols.end()) {
      const auto range = scope->register_ranges.find(stem);
      if (range == scope->register_ranges.end() || number >= range->second.first) continue;
      found = scope->symbols.emplace(name, range->second.second).first;
    }
    Symbol& symbol = found->second;
    if (symbol.is_register && symbol.base == zero_register) {
      symbol.base = new_register();
      if (symbol.is_wide) new_register();
    }
    return symbol;
  }
  return std::nullopt;
}

std::optional<Decoder::Symbol> Decoder::find_in_module(std::string_view name) {
  if (const Module::Function* function = kernel_.module->function(name)) return Symbol{.slot = {address_of(*function)}};
  const Module::Variable* variable = kernel_.module->variable(name);
  if (variable == nullptr) return std::nullopt;
  if (!variable->is_shared) {
    if (variable->data == nullptr) fail(fmt::format("undefined symbol '{}'", demangled(name)));
    return Symbol{.slot = {std::bit_cast<std::size_t>(variable->data), variable->bytes}};
  }
  if (variable->is_extern) {
    dynamic_shared_alignment_ = std::max(dynamic_shared_alignment_, variable->alignment);
    return Symbol{.base = dynamic_shared_, .space = Space::shared};
  }
  // Only the shared variables that a kernel reaches take up its memory.
  if (!module_shared_.contains(name)) module_shared_[name] = place_shared(*variable);
  return module_shared_[name];
}

std::optional<Register> Decoder::find_special(const Term& term) {
  const std::string name = std::string(term.name).append(term.axis);
  if (const Handler clock = clock_register(name)) {
    const Register now = temporary();
    emit(clock, {now});
    return now;
  }
  const Special special = special_register(name);
  if (special == nullptr) return std::nullopt;
  // Co-operative groups keeps the state of tiles that are larger than a warp there.
  if (name.starts_with("%reserved_smem")) kernel_.uses_reserved_shared = true;
  if (name.starts_with("%envreg")) kernel_.uses_grid_workspace = true;
  if (!specials_.contains(name)) specials_[name] = kernel_.specials.emplace_back(new_register(), special).first;
  return specials_[name];
}

Decoder::Symbol Decoder::find(const Term& term) {
  if (term.axis.empty()) {
    if (const auto symbol = find_local(term.name)) return *symbol;
    if (const auto symbol = find_in_module(term.name)) return *symbol;
  }
  if (const auto special = find_special(term)) return {.is_register = true, .base = *special};
  fail(fmt::format("the cpu device does not know '{:.80}{:.20}' in the PTX instruction '{:.120}'", term.name, term.axis,
                   spelling_));
}

const std::vector<Decoder::Term>& Decoder::terms(std::size_t index, std::string_view forms) {
  require(index < operands_.size() && forms.find(operands_[index].form) != std::string_view::npos);
  Operand& operand = operands_[index];
  require(!operand.terms.empty() || operand.form == '(');
  operand.used = true;
  return operand.terms;
}

Register Decoder::value_of(const Term& term, Type type) {
  if (term.name.empty()) {
    const Bits value = term.literal.as(type);
    return constant(type == pred || term.negated ? Bits{(value != 0) != term.negated} : value);
  }
  const Symbol symbol = find(term);
  const Bits offset = symbol.slot.offset + term.literal.bits;
  // The host's addresses do not fit a narrower register.
  require(symbol.is_register || symbol.space != Space::generic || type.bits == 64);
  if (offset == 0 && !term.negated) return symbol.base;
  if (symbol.base == zero_register) return constant(offset);
  const Register value = temporary();
  emit(term.negated ? logic_handler("xor") : add_handler(), {value, symbol.base, constant(term.negated ? 1 : offset)});
  return value;
}

Register Decoder::source(std::size_t index, Type type) { return value_of(terms(index, " ").front(), type); }

std::vector<Register> Decoder::sources(std::size_t index, Type type) {
  std::vector<Register> registers;
  for (const Term& term : terms(index, " {")) registers.push_back(value_of(term, type));
  return registers;
}

std::vector<Register> Decoder::results(std::size_t index) {
  std::vector<Register> registers;
  for (const Term& term : terms(index, " {|")) {
    const auto symbol = term.name == "_" ? Symbol{.is_register = true, .base = sink_register} : find_local(term.name);
    require(symbol && symbol->is_register && term.axis.empty() && !term.negated && term.literal.bits == 0);
    registers.push_back(symbol.value_or(Symbol{}).base);
  }
  return registers;
}

Register Decoder::result(std::size_t index) {
  const std::vector<Register> registers = results(index);
  require(registers.size() == 1);
  return registers.front();
}

std::vector<Register> Decoder::halves(std::size_t index) {
  const Register low = result(index);
  require(find_local(terms(index, " ").front().name).value_or(Symbol{}).is_wide);
  return {low, low + 1};
}

Bits Decoder::literal(std::size_t index) {
  const Term& term = terms(index, " ").front();
  require(term.name.empty());
  return term.literal.bits;
}

Instruction Decoder::access(std::size_t index, Space space) {
  const std::vector<Term>& inside = terms(index, "[");
  require(inside.size() == 1);
  // A variable knows its own space. That matters for a generic access, and for the .param of a call in a kernel.
  const Symbol symbol = inside[0].name.empty() ? Symbol{.is_register = true} : find(inside[0]);
  return {.space = symbol.is_register ? space : symbol.space,
          .operands = {sink_register, symbol.base},
          .offset = symbol.slot.offset + inside[0].literal.bits};
}

std::vector<Slot> Decoder::slots(std::size_t index) {
  std::vector<Slot> found;
  for (const Term& term : terms(index, "(")) {
    const Symbol symbol = find(term);
    require(symbol.space == Space::local);
    found.push_back(symbol.slot);
  }
  return found;
}

}  // namespace warpfit::ptx
