// A sketch with values for its sizes, and its formulas as a problem file writes them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scaffold/sketch.hpp"

namespace warpfit::scaffold {

// A problem file fills a buffer with integers below this, unless it gives a range.
constexpr double usual_integer_limit = 100;
// Of a row of a sparse matrix, and whatever else a buffer gives the start and the end of.
constexpr double usual_range_length = 8;

class SizedSketch {
 public:
  // Throws InputError where a formula cannot be evaluated.
  SizedSketch(const Subject& subject, Sketch sketch);

  const Subject& subject() const { return *subject_; }
  const Sketch& sketch() const { return sketch_; }
  const Footprint& footprint() const { return footprint_; }
  const Size& size() const { return size_; }
  // Small enough for an emulator, and still several blocks along each axis.
  const Size& cpu_size() const { return cpu_size_; }

  // Even those sizes take too much memory or time.
  bool is_too_large_for_cpu() const;

  double value(const Polynomial& formula, const Size& size) const;
  // In sizes alone, and rounded up.
  std::string text(const Polynomial& formula) const;
  // The same, except that the names in `kept` stay.
  std::string text(const Polynomial& formula, const NamedValues& kept) const;
  // Each name in an expression that is not a size, or kept, gives way to its value or its own formula.
  std::string expanded(const std::string& text, const NamedValues& kept) const;
  std::string blocks_text(const Polynomial& extent, const Polynomial& step, const NamedValues& kept = {}) const;
  std::string grid_text(std::size_t axis) const;
  // Those of `candidates` that are the largest at some size.
  std::vector<Polynomial> largest(const std::vector<Polynomial>& candidates) const;
  // What a buffer's integers lie below.
  Polynomial integer_limit(const std::string& buffer) const;

  // With every size taken as 1.
  static double step_of(const Sketch& sketch, std::size_t axis);

 private:
  struct Limits;
  struct Cost {
    double bytes = 0;
    double turns = 0;
  };

  // In sized_sketch.cpp.
  double value_of(const std::string& name, const Size& size) const;
  double blocks(std::size_t axis, const Size& size) const;
  Polynomial with_numbers(Polynomial formula, const NamedValues& kept) const;

  // In sketch_sizes.cpp.
  void choose_sizes();
  Size largest_within(const Limits& limits) const;
  Size sizes_at(double extent, double length, const Limits& limits) const;
  void span_several_blocks(Size& size, const Limits& limits) const;
  void fit_rows(Size& size, double length, const Limits& limits) const;
  void match_edges_to_rows(Size& size, const Limits& limits) const;
  double most_of(const Quantity& quantity, const Limits& limits) const;
  bool fits_fixed_arrays(const std::string& name, const Size& size) const;
  Cost cost_at(const Size& size) const;

  const Subject* subject_;
  Sketch sketch_;
  Footprint footprint_;
  std::set<std::string> grid_sizes_;
  std::map<std::string, double> array_limits_;  // The most that each size may be, for the arrays that it indexes.
  Size size_;
  Size cpu_size_;
};

}  // namespace warpfit::scaffold
