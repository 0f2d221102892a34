// Runs a kernel's syntax tree once, for all threads together. An lvalue is held as the pointer to it.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scaffold/footprint.hpp"
#include "scaffold/footprint_log.hpp"
#include "scaffold/symbolic_values.hpp"

namespace warpfit::scaffold {

// Past these limits the trace stops following the code, and every buffer's count becomes a guess.
constexpr int most_traced_nodes = 400'000;
constexpr std::size_t deepest_traced_call = 12;

// The start of the key of a variable such as threadIdx, where a function returns all of it.
constexpr std::string_view launch_value_prefix = "launch ";

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

class KernelTrace {
 public:
  KernelTrace(const FootprintQuery& query, const FoldedAxes& folded)
      : query_(query), survey_(*query.survey), bounds_(query.typical), log_(bounds_, folded), arithmetic_(bounds_) {}

  Footprint run();

 private:
  using Node = SyntaxNode;

  struct Call {
    Symbolic self;
    std::optional<Symbolic> result;
    Conditions result_conditions;
    bool returns_place = false;
  };

  bool is_recording() const { return rehearsals_ == 0; }

  // Expressions and statements, in kernel_trace.cpp.
  Symbolic value_of(const Node& node);
  Symbolic constant(const Node& node) const;
  Symbolic launch_value(std::string_view field);
  Symbolic other(const Node& node);
  Symbolic cast(const Node& node);
  Symbolic unary(const Node& node);
  Symbolic combined(std::string_view operation, const Symbolic& a, const Symbolic& b, const Node& result);
  Symbolic binary(const Node& node);
  void note_divisor(const Symbolic& dividend, const Symbolic& divisor);
  void assume(const Node& node, bool holds);
  Symbolic branch(const Node& node);
  void turn_of(const Node& loop, const Polynomial* counter = nullptr);
  void loop(const Node& node);
  void leave(const Node& node);
  Symbolic call(const Node& node);

  // Variables and memory, in kernel_trace_memory.cpp.
  void escape(const Symbolic& value, const Node& node);
  void record(const Symbolic& place, std::size_t bytes, bool writes);
  Symbolic place_of(const Node& node);
  void note_inner_array(const std::string& region, const Node& array, const Polynomial& index);
  Symbolic place_of_variable(int id);
  Symbolic advanced(const Symbolic& pointer, const std::optional<Polynomial>& count, std::size_t element_size);
  Symbolic load(const Symbolic& place, const Node& node);
  Symbolic loaded_integer(const std::string& region);
  void store(const Symbolic& place, const Symbolic& value, const Node& node);
  void declare(int id, const Node* initializer);
  bool is_place(const Node& node) const;

  // Calls that are not followed, in kernel_trace_library.cpp.
  Polynomial global_index(std::size_t axis);
  std::optional<Polynomial> position_call(const Node& node, const std::vector<Symbolic>& values);
  Symbolic atomic_call(const Node& node, const Symbolic& place);
  Symbolic library_call(const Node& node);

  const FootprintQuery& query_;
  const Survey& survey_;
  Bounds bounds_;
  FootprintLog log_;
  SymbolicArithmetic arithmetic_;
  TraceState state_;
  std::map<std::string, Symbolic> arrays_;
  std::vector<Call> calls_;
  int rehearsals_ = 0;
  int nodes_left_ = most_traced_nodes;
};

}  // namespace warpfit::scaffold
