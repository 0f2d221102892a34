#include "backends/cpu/ptx/module.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "backends/cpu/ptx/limits.hpp"

namespace warpfit::ptx {
namespace {

// An overrun of one variable by less than this lands in no other, so that a sanitized run can name it.
constexpr std::size_t variable_gap_bytes = 256;

std::vector<Declaration> read_parameters(Lexer& lexer) {
  std::vector<Declaration> parameters;
  if (!lexer.accept("(")) return parameters;
  while (!lexer.accept(")")) {
    if (!parameters.empty()) lexer.expect(",");
    lexer.expect(".param");
    parameters.push_back(lexer.declaration());
  }
  return parameters;
}

}  // namespace

Bits Heap::allocate(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  bytes = std::max<std::size_t>(bytes, 1);
  if (bytes > max_heap_bytes - used_) return 0;
  used_ += bytes;
  std::vector<std::byte> block(bytes);
  const auto address = std::bit_cast<Bits>(block.data());
  blocks_.emplace(address, std::move(block));
  return address;
}

bool Heap::release(Bits address) {
  const std::scoped_lock lock(mutex_);
  const auto block = blocks_.extract(address);
  if (block) used_ -= block.mapped().size();
  return !block.empty();
}

bool Heap::holds(Bits address, std::size_t bytes) const {
  const std::scoped_lock lock(mutex_);
  const auto block = blocks_.lower_bound(address);
  return block != blocks_.end() && address - block->first + bytes <= block->second.size();
}

Module::Module(std::string text) : text_(std::move(text)) {
  if (text_.size() > max_text_bytes) {
    throw Error(fmt::format("the PTX has {} bytes; the limit is {}", text_.size(), max_text_bytes));
  }
  Lexer lexer(text_);
  if (lexer.peek() != ".version") lexer.fail("PTX must begin with .version");
  // An initial value may name a later variable, so initializers are read once everything has its place.
  std::vector<std::pair<const Variable*, std::size_t>> initializers;
  for (bool is_extern = false; !lexer.peek().empty();) {
    if (lexer.peek() == ".version" || lexer.peek() == ".target") {
      lexer.skip_line();
      continue;
    }
    const std::string_view word = lexer.next();
    if (word == ".entry" || word == ".func") {
      read_function(lexer, word == ".entry");
    } else if (word == ".global" || word == ".const" || word == ".shared") {
      const Variable declared{lexer.declaration(), word == ".shared", is_extern};
      Variable& variable = variables_.try_emplace(declared.name, declared).first->second;
      if (variable.is_extern) variable = declared;
      if (lexer.accept("=")) initializers.emplace_back(&variable, lexer.position());
      lexer.skip_past(";");
    } else if (word == ".address_size") {
      lexer.expect("64");
    } else if (word == ".file") {
      const std::size_t number = lexer.count(max_text_bytes);
      files_[number] = lexer.peek().substr(std::min<std::size_t>(lexer.peek().size(), 1), lexer.peek().size() - 2);
      lexer.skip_line();
    } else if (word == ".section") {
      lexer.skip_past("}");
    } else if (word == ".pragma" || word == ".alias") {
      lexer.skip_past(";");
    } else if (word != ".extern" && word != ".visible" && word != ".weak" && word != ".common") {
      lexer.fail(fmt::format("'{:.40}' is not a directive that the cpu device supports", word));
    }
    is_extern = word == ".extern";
  }
  place_variables();
  for (const auto& [variable, position] : initializers) initialize(*variable, Lexer(text_, position));
}

void Module::read_function(Lexer& lexer, bool is_kernel) {
  Function read{.is_kernel = is_kernel, .results = read_parameters(lexer)};
  read.name = lexer.name();
  read.parameters = read_parameters(lexer);
  while (lexer.peek() != "{" && lexer.peek() != ";") {
    const std::string_view word = lexer.next();
    if (word == ".pragma") lexer.skip_past(";");
    if (word == ".reqnctapercluster" || word == ".explicitcluster") read.needs_clusters = true;
    if (word != ".maxntid" && word != ".reqntid") continue;
    constexpr std::size_t max_extent = 1 << 20;
    read.max_threads = lexer.count(max_extent);
    for (int axis = 1; axis < 3 && lexer.accept(","); ++axis) read.max_threads *= lexer.count(max_extent);
  }
  Function& function = functions_.try_emplace(read.name, read).first->second;
  if (lexer.accept(";")) return;
  read.address_taken = function.address_taken;
  read.body = lexer.position();
  function = std::move(read);
  skip_body(lexer);
}

// Also notes the functions that are named outside a call, since an indirect call may reach any of them.
void Module::skip_body(Lexer& lexer) {
  bool in_move = false;
  std::size_t depth = 0;
  do {
    const std::string_view token = lexer.next();
    depth += token == "{" ? 1 : 0;
    depth -= token == "}" ? 1 : 0;
    in_move = token == "mov" || (in_move && token != ";");
    if (!in_move || token[0] == '%' || token[0] == '.') continue;
    if (const auto named = functions_.find(token); named != functions_.end()) named->second.address_taken = true;
  } while (depth > 0);
}

void Module::place_variables() {
  std::vector<std::pair<Variable*, std::size_t>> offsets;
  std::size_t end = variable_gap_bytes;
  for (auto& [name, variable] : variables_) {
    if (variable.is_shared || variable.is_extern) continue;
    offsets.emplace_back(&variable, align_up(end, std::max(variable.alignment, variable_gap_bytes)));
    end = offsets.back().second + variable.bytes + variable_gap_bytes;
    if (end > max_variable_bytes) {
      throw Error(fmt::format("the module's variables are over the limit of {} bytes", max_variable_bytes));
    }
  }
  storage_.reset(std::calloc(end + max_alignment, 1));
  if (!storage_) throw Error(fmt::format("out of memory: cannot allocate {} bytes for the module's variables", end));
  const std::size_t start = align_up(std::bit_cast<std::size_t>(storage_.get()), max_alignment);
  for (const auto& [variable, offset] : offsets) variable->data = std::bit_cast<std::byte*>(start + offset);
}

void Module::initialize(const Variable& variable, Lexer lexer) {
  const bool is_list = lexer.accept("{");
  const std::size_t step = variable.type.bytes();
  for (std::size_t offset = 0; lexer.peek() != "}"; offset += step) {
    if (variable.data == nullptr || offset + step > variable.bytes) {
      lexer.fail(fmt::format("'{:.80}' has no room for this initial value", variable.name));
    }
    const Bits value = initial_value(lexer, variable.type);
    std::memcpy(variable.data + offset, &value, step);
    if (!is_list || !lexer.accept(",")) break;
  }
  lexer.expect(is_list ? "}" : ";");
}

Bits Module::initial_value(Lexer& lexer, Type type) {
  if (lexer.at_name()) return address_in_initializer(lexer);
  const Literal literal = lexer.literal();
  if (!lexer.accept("(")) return literal.as(type);
  // "0xFF00(name)" is one byte of a pointer in a packed struct.
  const Bits address = address_in_initializer(lexer);
  lexer.expect(")");
  return (address & literal.bits) >> (std::countr_zero(literal.bits) % 64);
}

Bits Module::address_in_initializer(Lexer& lexer) {
  std::string_view name = lexer.name();
  if (name == "generic" && lexer.accept("(")) {
    name = lexer.name();
    lexer.expect(")");
  }
  const Bits offset = lexer.accept("+") ? lexer.literal().bits : 0;
  if (const auto named = functions_.find(name); named != functions_.end()) {
    named->second.address_taken = true;
    return address_of(named->second);
  }
  const Variable* target = variable(name);
  if (target == nullptr || target->data == nullptr) lexer.fail(fmt::format("undefined symbol '{:.200}'", name));
  return std::bit_cast<Bits>(target->data) + offset;
}

const Module::Variable* Module::variable(std::string_view name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? nullptr : &found->second;
}

const Module::Function* Module::function(std::string_view name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : &found->second;
}

std::string_view Module::file(std::size_t number) const {
  const auto found = files_.find(number);
  return found == files_.end() ? std::string_view() : found->second;
}

}  // namespace warpfit::ptx
