// The Pareto front of a set of trials: those that no other beats on every objective.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

namespace warpfit {

// Lower costs are better. One item beats another if none of its costs is higher and one is lower, so equal items all
// stay. Memory grows with the front, and not with the items that were added.
template <class Item>
class ParetoFront {
 public:
  void add(std::vector<double> costs, Item item) {
    entries_.push_back({std::move(costs), std::move(item), added_++});
    if (entries_.size() >= next_sweep_) sweep();
  }

  // In the order added.
  std::vector<Item> members() && {
    sweep();
    std::ranges::sort(entries_, {}, &Entry::position);
    std::vector<Item> items;
    items.reserve(entries_.size());
    for (Entry& entry : entries_) items.push_back(std::move(entry.item));
    return items;
  }

 private:
  struct Entry {
    std::vector<double> costs;
    Item item;
    std::size_t position = 0;
  };

  static bool beats(const Entry& a, const Entry& b) {
    return a.costs != b.costs && std::ranges::equal(a.costs, b.costs, std::less_equal());
  }

  // In order of their costs, an entry can be beaten only by an earlier one. With two objectives the last that was kept
  // has the lowest second cost, so it alone need be asked.
  void sweep() {
    std::ranges::sort(entries_, {}, &Entry::costs);
    std::vector<Entry> kept;
    for (Entry& entry : entries_) {
      const auto last = entry.costs.size() <= 2 && !kept.empty() ? kept.rbegin() + 1 : kept.rend();
      if (std::none_of(kept.rbegin(), last, [&](const Entry& other) { return beats(other, entry); })) {
        kept.push_back(std::move(entry));
      }
    }
    entries_ = std::move(kept);
    next_sweep_ = std::max(next_sweep_, 2 * entries_.size());
  }

  std::vector<Entry> entries_;
  std::size_t added_ = 0;
  std::size_t next_sweep_ = 1024;
};

}  // namespace warpfit
