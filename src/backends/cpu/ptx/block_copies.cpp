#include "backends/cpu/ptx/block_copies.hpp"

#include <utility>

namespace warpfit::ptx {

void BlockCopies::phase_ended(const void* barrier) {
  const auto found = tied_.find(barrier);
  if (found == tied_.end()) return;
  for (auto& deliver : std::exchange(found->second.under_way, {})) found->second.complete.push_back(std::move(deliver));
}

void BlockCopies::wait_succeeded(const void* barrier) {
  const auto found = tied_.find(barrier);
  if (found == tied_.end()) return;
  for (const auto& deliver : std::exchange(found->second.complete, {})) deliver();
}

void BlockCopies::finish_stores() {
  for (auto& [rank, copies] : stores_) copies.finish_first(copies.started());
}

}  // namespace warpfit::ptx
