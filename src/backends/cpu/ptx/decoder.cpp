// The grammar of a function's body. names.cpp has the other half of the decoder.
#include "backends/cpu/ptx/decoder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backends/cpu/ptx/limits.hpp"

namespace warpfit::ptx {
namespace {

// The most that a statement needs is a list of eight operands that are all addresses of variables.
constexpr Register temporary_count = 8;
// No local variable of compiled code asks for more.
constexpr std::size_t frame_alignment = 128;
// Room for recursion in a kernel that calls functions. A GPU's default is 1 KiB.
constexpr std::size_t recursion_bytes = std::size_t{32} << 10;

}  // namespace

std::string Site::text() const { return file.empty() ? "(no line information)" : fmt::format("{}:{}", file, line); }

Kernel decode(std::shared_ptr<const Module> module, std::string_view name, std::size_t shared_gap) {
  const Module::Function* entry = module->function(name);
  if (entry == nullptr || !entry->is_kernel || entry->body == 0) {
    throw Error(fmt::format("the PTX has no kernel '{}'", name));
  }
  if (entry->needs_clusters) {
    throw Error(fmt::format("{} needs clusters of blocks, which the cpu device does not support", demangled(name)));
  }
  return Decoder(std::move(module), shared_gap).decode(*entry);
}

Decoder::Decoder(std::shared_ptr<const Module> module, std::size_t shared_gap)
    : kernel_{.module = std::move(module), .registers = first_temporary + temporary_count},
      shared_gap_(shared_gap),
      constants_{{0, zero_register}},
      lexer_("") {
  kernel_.constants.emplace_back(zero_register, 0);
  dynamic_shared_ = new_register();
}

Kernel Decoder::decode(const Module::Function& entry) && {
  routine_for(entry);
  for (routine_ = 0; routine_ < functions_.size(); ++routine_) decode_routine(*functions_[routine_]);

  kernel_.max_threads = entry.max_threads;
  kernel_.dynamic_shared_offset = align_up(shared_end_ + shared_gap_, dynamic_shared_alignment_);
  kernel_.constants.emplace_back(dynamic_shared_, kernel_.dynamic_shared_offset);
  for (const Routine& routine : kernel_.routines) kernel_.local_bytes += routine.frame_bytes;
  kernel_.local_bytes = std::min(kernel_.local_bytes, max_local_bytes);
  if (kernel_.routines.size() > 1) kernel_.local_bytes += recursion_bytes;
  // An odd multiple keeps the lanes' frames out of each other's cache sets.
  kernel_.local_bytes |= frame_alignment;
  return std::move(kernel_);
}

std::size_t Decoder::routine_for(const Module::Function& function) {
  const auto [place, is_new] = kernel_.routine_at.try_emplace(address_of(function), functions_.size());
  if (is_new) {
    functions_.push_back(&function);
    kernel_.routines.emplace_back();
  }
  return place->second;
}

void Decoder::decode_routine(const Module::Function& function) {
  lexer_ = Lexer(kernel_.module->text(), function.body);
  lexer_.expect("{");
  site_ = {};
  function_file_ = {};
  sites_.clear();
  frame_end_ = 0;
  open_scope();
  kernel_.routines[routine_] = {.start = kernel_.code.size(), .frame = new_register()};
  // A device function's parameters are part of its frame, and calls copy them there.
  for (const Declaration& parameter : function.parameters) {
    kernel_.routines[routine_].parameters.push_back(in_kernel()
                                                        ? declare(parameter, Space::parameter, kernel_.parameter_bytes)
                                                        : declare(parameter, Space::local, frame_end_));
  }
  for (const Declaration& result : function.results) {
    kernel_.routines[routine_].results.push_back(declare(result, Space::local, frame_end_));
  }
  while (!scopes_.empty()) {
    if (lexer_.accept("{")) {
      open_scope();
    } else if (lexer_.accept("}")) {
      close_scope();
    } else if (lexer_.at_directive()) {
      read_directive();
    } else if (!lexer_.accept(";")) {
      read_statement();
    }
  }
  emit({.flow = in_kernel() ? Flow::exit : Flow::leave});
  Routine& routine = kernel_.routines[routine_];
  routine.registers_end = kernel_.registers;
  routine.frame_bytes = align_up(std::max<std::size_t>(routine.frame_bytes, 1), frame_alignment);
}

void Decoder::open_scope() {
  if (scopes_.size() == max_nesting) lexer_.fail(fmt::format("braces are nested over {} deep", max_nesting));
  scopes_.push_back({.frame_start = frame_end_});
}

// A label is known only inside its braces, since inline assembly repeats its labels wherever it is inlined.
void Decoder::close_scope() {
  const Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  frame_end_ = scope.frame_start;
  for (const auto& branch : scope.open_branches) {
    if (const auto label = scope.labels.find(branch.second); label != scope.labels.end()) {
      kernel_.code[branch.first].offset = label->second;
    } else if (scopes_.empty()) {
      lexer_.fail(fmt::format("there is no label '{:.80}'", branch.second));
    } else {
      scopes_.back().open_branches.push_back(branch);
    }
  }
}

void Decoder::read_directive() {
  const std::string_view word = lexer_.next();
  Scope& scope = scopes_.back();
  if (word == ".loc") return read_location();
  if (word == ".pragma") return lexer_.skip_past(";");
  if (word == ".reg") {
    const bool is_wide = lexer_.peek() == ".b128";
    if (!is_wide && (!lexer_.at_directive() || !type_named(lexer_.peek().substr(1)))) {
      fail(fmt::format("the cpu device does not support registers of type '{:.40}'", lexer_.peek()));
    }
    const Symbol declared = {.is_register = true, .is_predicate = lexer_.next() == ".pred", .is_wide = is_wide};
    do {
      // A register gets its row when it is first used. Until then its base is the zero register.
      const std::string_view name = lexer_.name();
      if (lexer_.accept("<")) {
        scope.register_ranges[name] = {lexer_.count(max_text_bytes), declared};
        lexer_.expect(">");
      } else {
        scope.symbols[name] = declared;
      }
    } while (lexer_.accept(","));
  } else if (word == ".local" || word == ".param") {
    const Declaration declared = lexer_.declaration();
    if (declared.alignment > frame_alignment) {
      fail(fmt::format("a local variable may be aligned to {} bytes at most", frame_alignment));
    }
    declare(declared, Space::local, frame_end_);
  } else if (word == ".shared") {
    const Declaration declared = lexer_.declaration();
    scope.symbols[declared.name] = place_shared(declared);
  } else {
    fail(fmt::format("the cpu device does not support the PTX directive '{:.40}'", word));
  }
  lexer_.expect(";");
}

// Code that was inlined from outside the function's own folder, such as a toolkit header, is reported at its call.
void Decoder::read_location() {
  const auto position = [&] {
    return std::array{lexer_.count(max_text_bytes), lexer_.count(~std::uint32_t{0}), lexer_.count(~std::uint32_t{0})};
  };
  const auto here = position();
  Site site = {kernel_.module->file(here[0]), here[1]};
  if (lexer_.accept(",")) {
    lexer_.skip_past("inlined_at");
    const auto call = position();
    const std::string_view folder = function_file_.substr(0, function_file_.rfind('/') + 1);
    const bool is_users =
        folder.starts_with('/') ? site.file.starts_with(folder) : !site.file.empty() && !site.file.starts_with('/');
    const auto known = sites_.find(call);
    if (!is_users) site = known != sites_.end() ? known->second : Site{kernel_.module->file(call[0]), call[1]};
  } else if (function_file_.empty()) {
    function_file_ = site.file;
  }
  sites_[here] = site;
  if (site.line != 0) site_ = site;
}

void Decoder::read_label(std::string_view name) {
  if (lexer_.accept(".branchtargets")) {
    auto& table = scopes_.back().branch_tables[name];
    do table.push_back(lexer_.name());
    while (lexer_.accept(","));
    lexer_.expect(";");
  } else if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) {
    lexer_.skip_past(";");
  } else {
    scopes_.back().labels[name] = kernel_.code.size();
  }
}

void Decoder::read_statement() {
  std::optional<Term> guard;
  if (lexer_.accept("@")) guard = Term{.negated = lexer_.accept("!")};
  if (guard) guard->name = lexer_.name();
  spelling_ = opcode_ = lexer_.name();
  if (!guard && lexer_.accept(":")) return read_label(opcode_);
  modifiers_.clear();
  while (lexer_.at_directive()) {
    modifiers_.push_back(lexer_.next().substr(1));
    spelling_ = {opcode_.begin(), modifiers_.back().end()};
    require(modifiers_.size() < max_nesting);
  }
  operands_.clear();
  while (!lexer_.accept(";")) {
    require((operands_.empty() || lexer_.accept(",")) && operands_.size() < max_nesting);
    operands_.push_back(read_operand());
  }

  next_temporary_ = first_temporary;
  // The guard is copied first, because the statement's first instruction may change it. Most have no second one.
  if (guard) emit(copy_handler(), {guard_register, value_of({.name = guard->name}, pred)});
  const std::size_t first = kernel_.code.size();
  const std::size_t first_branch = scopes_.back().open_branches.size();
  require(decode_control(*this) || decode_memory(*this) || decode_comparison(*this) || decode_conversion(*this) ||
          decode_float(*this) || decode_integer(*this) || decode_exchange(*this) || decode_asynchronous(*this) ||
          decode_matrix(*this));
  require(modifiers_.empty() && std::ranges::all_of(operands_, &Operand::used));
  if (guard) apply_guard(first, first_branch, !guard->negated);
}

void Decoder::apply_guard(std::size_t first, std::size_t first_branch, bool value) {
  auto& code = kernel_.code;
  for (std::size_t i = first; i < code.size(); ++i) {
    // An indexed branch has guards of its own.
    require(code[i].guard == zero_register);
    code[i].guard = guard_register;
    code[i].guard_value = value;
  }
  if (code.size() != first + 1) return;
  code[first].guard = code[first - 1].operands[1];
  require(code[first].guard != zero_register);
  code.erase(code.end() - 2);
  auto& branches = scopes_.back().open_branches;
  if (branches.size() > first_branch) --branches.back().first;
}

Decoder::Operand Decoder::read_operand() {
  Operand operand;
  for (const std::string_view brackets : {"{}", "[]", "()"}) {
    if (!lexer_.accept(brackets.substr(0, 1))) continue;
    operand.form = brackets[0];
    while (!lexer_.accept(brackets.substr(1))) {
      require((operand.terms.empty() || lexer_.accept(",")) && operand.terms.size() < max_operands);
      operand.terms.push_back(read_term());
    }
    return operand;
  }
  operand.terms.push_back(read_term());
  if (lexer_.accept("|")) {
    operand.form = '|';
    operand.terms.push_back(read_term());
  }
  return operand;
}

Decoder::Term Decoder::read_term() {
  // Textures put a list inside an address.
  require(lexer_.peek() != "{" && lexer_.peek() != "(");
  Term term{.negated = lexer_.accept("!")};
  if (lexer_.at_name()) {
    term.name = lexer_.next();
    if (lexer_.at_directive()) term.axis = lexer_.next();
  } else {
    term.literal = lexer_.literal();
  }
  while (lexer_.accept("+") || lexer_.peek() == "-") {
    Bits product = lexer_.literal().bits;
    while (lexer_.accept("*")) product *= lexer_.literal().bits;
    term.literal.bits += product;
  }
  return term;
}

bool Decoder::take(std::string_view modifier) { return take_one({modifier}) == 0; }

int Decoder::take_one(Words words) {
  const auto modifier = std::ranges::find_first_of(modifiers_, words);
  if (modifier == modifiers_.end()) return -1;
  const auto index = std::ranges::find(words, *modifier) - words.begin();
  modifiers_.erase(modifier);
  return static_cast<int>(index);
}

std::string_view Decoder::take_prefixed(std::string_view prefix) {
  for (const std::string_view modifier : modifiers_) {
    if (modifier.starts_with(prefix) && take(modifier)) return modifier;
  }
  return {};
}

std::optional<Type> Decoder::take_optional_type() {
  for (const std::string_view modifier : modifiers_) {
    if (const auto type = type_named(modifier); type && take(modifier)) return type;
  }
  return std::nullopt;
}

Type Decoder::take_type() {
  const std::optional<Type> type = take_optional_type();
  require(type.has_value());
  return type.value_or(Type{});
}

Space Decoder::take_space() {
  // Every cluster has one block here, so its shared memory is the block's.
  if (take_one({"shared", "shared::cta", "shared::cluster"}) >= 0) return Space::shared;
  if (take_one({"local", "param::func"}) >= 0) return Space::local;
  if (take_one({"param", "param::entry"}) >= 0) return in_kernel() ? Space::parameter : Space::local;
  take_one({"global", "const"});
  return Space::generic;
}

bool Decoder::has_float_type() const {
  return std::ranges::any_of(modifiers_, [](auto word) { return type_named(word).value_or(Type{}).is_float(); });
}

void Decoder::require(bool supported) const {
  if (!supported) fail(fmt::format("the cpu device does not support the PTX instruction '{:.120}'", spelling_));
}

void Decoder::ignore_rest() {
  modifiers_.clear();
  operands_.clear();
}

void Decoder::fail(const std::string& what) const {
  if (site_.file.empty()) lexer_.fail(what);
  throw Error(fmt::format("{}: error: {}", site_.text(), what));
}

Register Decoder::temporary() {
  require(next_temporary_ < first_temporary + temporary_count);
  return next_temporary_++;
}

void Decoder::emit(Instruction instruction) {
  if (kernel_.code.size() == max_instructions) fail(fmt::format("a kernel may have {} instructions", max_instructions));
  instruction.site = site_;
  kernel_.code.push_back(std::move(instruction));
}

void Decoder::emit(Handler run, std::array<Register, 6> operands, Mode mode) {
  emit({.run = run, .operands = operands, .mode = mode});
}

void Decoder::emit_simple(Handler run, std::size_t count, Mode mode, Scalar scalar) {
  Instruction instruction{.run = run, .operands = {result()}, .mode = mode, .scalar = scalar};
  for (std::size_t i = 1; i <= count; ++i) instruction.operands.at(i) = source(i, mode.type);
  emit(std::move(instruction));
}

void Decoder::emit_branch() {
  scopes_.back().open_branches.emplace_back(kernel_.code.size(), terms(0, " ").front().name);
  emit({.flow = Flow::branch});
}

// A table of targets becomes a chain of comparisons.
void Decoder::emit_indexed_branch() {
  const Register index = source(0);
  const std::string_view name = terms(1, " ").front().name;
  const auto scope =
      std::find_if(scopes_.rbegin(), scopes_.rend(), [&](const Scope& it) { return it.branch_tables.contains(name); });
  require(scope != scopes_.rend());
  const Register chosen = temporary();
  Bits place = 0;
  for (const std::string_view label : scope->branch_tables[name]) {
    emit(lanewise([](Mode, Bits a, Bits b) { return u32.extend(a) == b; }), {chosen, index, constant(place++)});
    scopes_.back().open_branches.emplace_back(kernel_.code.size(), label);
    emit({.flow = Flow::branch, .guard = chosen});
  }
}

// call (results), function, (arguments), prototype
void Decoder::emit_call() {
  Call call{.caller = routine_};
  std::size_t index = 0;
  if (!operands_.empty() && operands_[0].form == '(') call.results = slots(index++);
  const Term& callee = terms(index++, " ").front();
  if (index < operands_.size() && operands_[index].form == '(') call.arguments = slots(index++);
  if (index < operands_.size()) terms(index, " ");

  Instruction instruction{.flow = Flow::call, .offset = kernel_.calls.size()};
  const Module::Function* function = kernel_.module->function(callee.name);
  if (function == nullptr) {
    if (!std::exchange(calls_indirectly_, true)) {
      for (const auto& [name, candidate] : kernel_.module->functions()) {
        if (candidate.address_taken && candidate.body != 0 && !candidate.is_kernel) routine_for(candidate);
      }
    }
  } else if (function->body != 0) {
    require(!function->is_kernel);
    routine_for(*function);
  } else {
    instruction.flow = Flow::next;
    instruction.run = library_function(callee.name, call);
    if (instruction.run == nullptr) fail(fmt::format("undefined symbol '{}'", demangled(callee.name)));
  }
  instruction.operands = {sink_register, value_of(callee, u64), kernel_.routines[routine_].frame};
  kernel_.calls.push_back(std::move(call));
  emit(std::move(instruction));
}

}  // namespace warpfit::ptx
