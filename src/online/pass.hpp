// Times from before a program's work changed, or from samples of another length, cannot be set against later ones. So
// tuning goes in passes. Each trial and profile names its pass among its metrics, and a later job goes on with the
// latest. A rejection holds in all passes.
#pragma once

#include <cstdint>

#include "db/store.hpp"

namespace warpfit::online {

struct Pass {
  std::int64_t number = 1;
  int steps_per_sample = 1;

  static Pass of(const Outcome& outcome);
  static Pass latest_in(const Store& store, const Context& context);

  Pass next(int new_steps_per_sample) const { return {number + 1, new_steps_per_sample}; }
  // The usual values are left out.
  void label(Outcome& outcome) const;

  bool operator==(const Pass&) const = default;
};

}  // namespace warpfit::online
