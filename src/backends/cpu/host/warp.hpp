// The threads of one warp that have had to wait, as a bit for each lane.
#pragma once

#include <array>
#include <cstddef>

#include "backends/cpu/include/warpfit_cpu/abi.h"

namespace warpfit::cpu {

struct Warp {
  using Bits = warpfit_cpu::Bits;
  static constexpr std::size_t max_lanes = 64;

  struct Offer {
    Bits mask = 0;  // Empty for "whichever lanes are here".
    Bits value = 0;
    warpfit_cpu::Site site{};
  };

  // Makes ready the lanes of each exchange that has all its members, and says whether there were any. It is called
  // when no lane is ready, so a lane that is in none of the sets below has exited.
  bool complete_exchanges();

  Bits ready = 0;
  Bits at_barrier = 0;
  Bits exchanging = 0;
  Bits sleeping = 0;
  std::array<Offer, max_lanes> offers;
  // Apart from the offers, because a lane may make its next offer before the others have read this one.
  std::array<Bits, max_lanes> values{};
  std::array<Bits, max_lanes> members{};
};

}  // namespace warpfit::cpu
