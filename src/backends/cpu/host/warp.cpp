#include "backends/cpu/host/warp.hpp"

#include <bit>

namespace warpfit::cpu {
namespace {

using Bits = Warp::Bits;

template <class Visit>
void for_each_lane(Bits lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<std::size_t>(std::countr_zero(lanes)));
}

// Of `lanes`, those in the same exchange as the first.
Bits first_group(const Warp& warp, Bits lanes) {
  const Warp::Offer& first = warp.offers[static_cast<std::size_t>(std::countr_zero(lanes))];
  Bits group = 0;
  for_each_lane(lanes, [&](std::size_t lane) {
    const Warp::Offer& offer = warp.offers[lane];
    if (offer.mask == first.mask && (first.mask != 0 || offer.site.line == first.site.line)) group |= Bits{1} << lane;
  });
  return group;
}

void complete(Warp& warp, Bits group) {
  for_each_lane(group, [&](std::size_t lane) {
    warp.values[lane] = warp.offers[lane].value;
    warp.members[lane] = group;
  });
  warp.exchanging &= ~group;
  warp.ready |= group;
}

}  // namespace

bool Warp::complete_exchanges() {
  const Bits alive = at_barrier | exchanging | sleeping;
  Bits earliest_unmasked = 0;
  int earliest_line = 0;
  for (Bits rest = exchanging; rest != 0;) {
    const Offer& offer = offers[static_cast<std::size_t>(std::countr_zero(rest))];
    const Bits group = first_group(*this, rest);
    rest &= ~group;
    if ((offer.mask & alive) == group) complete(*this, group);
    if (offer.mask == 0 && (earliest_unmasked == 0 || offer.site.line < earliest_line)) {
      earliest_unmasked = group;
      earliest_line = offer.site.line;
    }
  }
  // Lanes with no mask go last, and the earliest in the source first, so that diverged lanes meet again as on a GPU.
  if (ready == 0) complete(*this, earliest_unmasked);
  return ready != 0;
}

}  // namespace warpfit::cpu
