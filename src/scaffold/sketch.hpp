// The choices that make a draft. The first sketch is read off the source, and trial runs amend it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/expression.hpp"
#include "scaffold/subject.hpp"

namespace warpfit::scaffold {

// An integer that the launch needs: an argument, a macro, or something that the host code computes arguments from.
struct Quantity {
  enum class Kind : std::uint8_t {
    constant,  // `number`, however large the data: a radius, a step, a count of repeats.
    formula,   // As the host code computes it from the others.
    length,    // A size of the problem.
    pitch,     // A size that spans the widest extent of the grid.
    plane,     // A size that spans two extents.
  };

  std::string name;
  Kind kind = Kind::length;
  double number = 0;
  Expression formula;
  std::optional<double> known;              // What the source gives it.
  std::string macro;                        // The macro that it sets, if it is one.
  bool is_invented = false;                 // It only says how many blocks there are.
  std::optional<Polynomial> packed_stride;  // The same as `formula`, where that is a guess and not the host's.

  bool is_size() const { return kind != Kind::constant && kind != Kind::formula; }
};

// The grid along one axis is `extent` over `step`, rounded up.
struct SketchAxis {
  enum class Basis : std::uint8_t {
    unused,   // One block.
    guard,    // The kernel stops its threads there.
    run,      // Trial runs showed where it does.
    host,     // The source's own launch says so.
    assumed,  // Nothing stops the threads, so a size was chosen to count them.
  };

  double threads = 1;
  Polynomial extent = 1;
  Polynomial step = 1;
  Basis basis = Basis::unused;
};

// A formula that was fitted to trial runs, in bytes.
struct FittedBytes {
  Polynomial bytes;
  bool is_exact = false;
};

struct Sketch {
  enum class FloatData : std::uint8_t { around_zero, one_to_two, zero_to_one };
  // The floats among the arguments rise from one to the next, so that a lower and an upper end are in order.
  enum class FloatArguments : std::uint8_t { moderate, large, small, ones };

  std::vector<Quantity> quantities;
  NamedValues settings;  // Of the macros and template arguments that are not sizes.
  std::array<SketchAxis, axis_count> axes;
  bool is_block_given = false;  // By the source's launch, or by an attribute of the kernel.

  FloatData float_data = FloatData::around_zero;
  FloatArguments float_arguments = FloatArguments::moderate;
  bool booleans = true;
  bool has_small_integers = false;  // Integers in buffers are 0 or 1, unless they are known to be indexes.
  bool allows_early_exit = false;
  bool has_few_blocks = false;  // On a CPU, where each thread's work grows with the data.

  // By region. They take over where the kernel's indexes could not be followed, or were followed wrongly.
  std::map<std::string, FittedBytes> fitted_ends;
  std::map<std::string, FittedBytes> fitted_margins;

  Quantity* find(const std::string& name);
  const Quantity* find(const std::string& name) const;
  // The names in `value`, with those of each formula in place of its own.
  std::set<std::string> sources_of(const Polynomial& value) const;
  // Gives the axis a new size to count its blocks.
  void invent_extent(std::size_t axis, NamePool names, std::optional<double> known = std::nullopt);
  // Drops the invented sizes that no axis uses any more.
  void drop_unused_sizes();
};

Sketch first_sketch(const Subject& subject);
// How far the blocks are apart along an axis that has no guard, in rows or in elements.
Polynomial unguarded_step(const AxisUse& use, std::size_t axis, const Sketch& sketch);
// The blocks of the source's own launch, in terms of the kernel's arguments, the block and those of `macros`.
std::optional<std::string> host_grid_text(const Subject& subject, std::size_t axis, const NamedValues& macros);
// Makes the axis follow the source's own launch. Returns false if that cannot be read.
bool follow_host_grid(const Subject& subject, std::size_t axis, Sketch& sketch);

}  // namespace warpfit::scaffold
