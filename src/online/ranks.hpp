// The exchanges between a program's ranks, all made of the one reduction that the program lends to its tuner.
#pragma once

#include <warpfit/online.h>

#include <span>
#include <string>
#include <vector>

namespace warpfit::online {

// Every rank must make the same calls in the same order. A program without MPI is one rank.
class Ranks {
 public:
  explicit Ranks(const warpfit_tuner_options& options)
      : max_over_ranks_(options.max_over_ranks), context_(options.context), rank_(options.rank) {}

  bool are_several() const { return max_over_ranks_ != nullptr; }
  bool is_first() const { return !are_several() || rank_ == 0; }

  // Replaces each value by its maximum over the ranks.
  void take_max(std::span<double> values) const;
  bool any(bool is_so) const;
  // Each text that some rank gave, once.
  std::vector<std::string> distinct(const std::string& text) const;

 private:
  double max_of(double value) const;

  warpfit_max_over_ranks max_over_ranks_;
  void* context_;
  int rank_;
};

}  // namespace warpfit::online
