// A PTX text with its variables in memory. Function bodies are only located here and are decoded for each kernel that
// reaches them, so an unsupported instruction does not affect the other kernels of its file.
#pragma once

#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "backends/cpu/ptx/lexer.hpp"

namespace warpfit::ptx {

// The memory behind malloc and new in device code. Every core may call it.
class Heap {
 public:
  // Returns 0 when it is full.
  Bits allocate(std::size_t bytes);
  // Returns false if `address` was not allocated.
  bool release(Bits address);
  bool holds(Bits address, std::size_t bytes) const;

 private:
  mutable std::mutex mutex_;
  std::map<Bits, std::vector<std::byte>, std::greater<>> blocks_;
  std::size_t used_ = 0;
};

class Module {
 public:
  struct Variable : Declaration {
    bool is_shared = false;
    bool is_extern = false;
    std::byte* data = nullptr;  // Null for a shared variable and for one that is defined elsewhere.
  };

  struct Function {
    std::string_view name;
    bool is_kernel = false;
    bool address_taken = false;
    bool needs_clusters = false;
    std::vector<Declaration> parameters;
    std::vector<Declaration> results;
    std::size_t max_threads = 0;  // From its launch bounds; 0 if it has none.
    std::size_t body = 0;         // Where its opening brace is in the text; 0 if it is defined elsewhere.
  };

  // Throws Error.
  explicit Module(std::string text);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  std::string_view text() const { return text_; }
  const std::map<std::string_view, Variable>& variables() const { return variables_; }
  const std::map<std::string_view, Function>& functions() const { return functions_; }
  // These return null, or an empty name, for what the module lacks.
  const Variable* variable(std::string_view name) const;
  const Function* function(std::string_view name) const;
  std::string_view file(std::size_t number) const;
  Heap& heap() const { return heap_; }

 private:
  void read_function(Lexer& lexer, bool is_kernel);
  void skip_body(Lexer& lexer);
  void place_variables();
  void initialize(const Variable& variable, Lexer lexer);
  Bits initial_value(Lexer& lexer, Type type);
  Bits address_in_initializer(Lexer& lexer);

  std::string text_;
  std::map<std::string_view, Variable> variables_;
  std::map<std::string_view, Function> functions_;
  std::unordered_map<std::size_t, std::string_view> files_;
  std::unique_ptr<void, void (*)(void*)> storage_{nullptr, std::free};
  mutable Heap heap_;
};

std::string demangled(std::string_view name);

// What device code sees as a pointer to the function.
inline Bits address_of(const Module::Function& function) { return std::bit_cast<Bits>(&function); }

}  // namespace warpfit::ptx
