#include "capture/injected/watched_kernel.hpp"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <map>
#include <optional>
#include <thread>

#include "capture/injected/spool.hpp"
#include "capture/injected/tally_file.hpp"
#include "capture/kernel_name.hpp"

namespace warpfit::capture {
namespace {

// One launch in 16, spread by a multiplicative hash so that the sample cannot fall in step with a loop.
bool is_sampled(std::uint64_t launch) { return (launch * 0x9E3779B97F4A7C15U) >> 60U == 0; }

// A forked child counts in the same record as its parent.
std::uint64_t count_one(std::uint64_t& count) { return std::atomic_ref(count).fetch_add(1, std::memory_order_relaxed); }

}  // namespace

// A WantedLaunch. Several kernels may fit it, such as the instances of a template, and `skip` counts them together.
struct WatchedKernel::Wanted {
  Wanted(std::size_t index, std::uint64_t most_spool_bytes, std::string kernel)
      : index(index), most_spool_bytes(most_spool_bytes), kernel(std::move(kernel)) {}

  std::size_t index;
  std::uint64_t most_spool_bytes;
  std::string kernel;
  std::string code;
  std::optional<ShapeKey> shape;
  std::uint64_t skip = 0;
  std::atomic<std::uint64_t> fitting_launches = 0;
  std::atomic<bool> is_taken = false;
};

std::vector<WatchedKernel::Wanted*> WatchedKernel::wanted_of(const KernelIdentity& identity) {
  if (request().task != Task::record) return {};
  static std::deque<Wanted>* const all = [] {
    auto* list = new std::deque<Wanted>;
    std::uint64_t limit = 0;
    for (const auto& [key, value] : read_records(request().file(wanted_file))) {
      if (key == "limit") limit = std::strtoull(value.c_str(), nullptr, 10);
      if (key == "kernel") list->emplace_back(list->size(), limit, value);
      if (list->empty()) continue;
      if (key == "code") list->back().code = value;
      if (key == "shape" && !value.empty()) list->back().shape = parse_shape(value).key;
      if (key == "skip") list->back().skip = std::strtoull(value.c_str(), nullptr, 10);
    }
    return list;
  }();
  std::vector<Wanted*> own;
  for (Wanted& wanted : *all) {
    const bool fits =
        wanted.code.empty() ? kernel_matches(identity.symbol, wanted.kernel) : wanted.code == identity.code;
    if (fits) own.push_back(&wanted);
  }
  return own;
}

WatchedKernel::WatchedKernel(KernelIdentity identity)
    : identity_(std::move(identity)),
      winners_(bundle_rows(), identity_),
      wanted_(wanted_of(identity_)),
      other_shapes_(new_tally(identity_)) {}

WatchedKernel& WatchedKernel::of(const KernelIdentity& identity) {
  static std::mutex mutex;
  static auto* const by_code = new std::map<std::string, WatchedKernel>;
  const std::scoped_lock lock(mutex);
  return by_code->try_emplace(identity.code, identity).first->second;
}

TallyRecord& WatchedKernel::tally_of(const ObservedLaunch& launch) {
  const std::scoped_lock lock(mutex_);
  auto known = std::ranges::find_if(shapes_, [&launch](const auto& entry) { return entry.first == launch.shape; });
  if (known != shapes_.end()) {
    note_varied_arguments(*known->second, launch);
    return *known->second;
  }
  if (shapes_.size() == most_shapes) return other_shapes_;
  TallyRecord& record = new_tally(identity_, launch, shapes_.empty());
  shapes_.emplace_back(launch.shape, &record);
  return record;
}

// A launch that several wanted ones fit is saved for the first of them, and the others take the next that fits.
std::unique_ptr<Recording> WatchedKernel::claim_recording(const ShapeKey& shape) const {
  std::unique_ptr<Recording> recording;
  for (Wanted* wanted : wanted_) {
    if (wanted->shape && *wanted->shape != shape) continue;
    const bool is_due = wanted->fitting_launches++ >= wanted->skip;
    if (!is_due || recording) continue;
    if (!wanted->is_taken.exchange(true)) recording = Recording::claim(wanted->index, wanted->most_spool_bytes);
  }
  if (!recording) return nullptr;
  recording->attempt([&] {
    recording->add("api", identity_.api);
    recording->add("kernel", identity_.symbol);
    recording->add("device", identity_.device);
    recording->add("code", identity_.code);
    recording->add_callers();
  });
  return recording;
}

WatchedKernel::Choice WatchedKernel::count_launch(const ObservedLaunch& launch) {
  TallyRecord& record = tally_of(launch);
  const std::uint64_t earlier = count_one(record.launches);
  if (request().task == Task::record) return {.recording = claim_recording(launch.shape)};
  std::this_thread::sleep_for(request().delay);
  if (earlier < launches_all_timed) return {.timings = &record.first};
  return {.timings = is_sampled(earlier) ? &record.later : nullptr};
}

void WatchedKernel::count_outcome(LaunchOutcome outcome) {
  count_one(other_shapes_.launches);
  count_one(other_shapes_.outcomes[static_cast<std::size_t>(outcome)]);
  std::this_thread::sleep_for(request().delay);
}

void WatchedKernel::note_replaced(const BundleRow& row, const ObservedLaunch& launch) {
  const std::scoped_lock lock(mutex_);
  TallyRecord*& record = used_rows_[&row];
  if (record == nullptr) record = &new_tally(identity_, row, static_cast<std::size_t>(&row - bundle_rows().data()));
  note_guarded_integers(*record, row, launch);
  count_one(record->launches);
}

}  // namespace warpfit::capture
