// One run of a draft's launch, in a process of its own, and what it touched. Each buffer lies between wide margins, so
// a count that is too small shows in the result and harms nothing.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "device/backend.hpp"
#include "measure/worker_settings.hpp"
#include "workload/workload.hpp"

namespace warpfit {

// A program that drafts problems calls this first. In a trial run's process it does the run, and does not return.
void serve_trial_run(int argc, char** argv);

namespace scaffold {

// It counts cells. A cell is one element, or one word of a very large struct.
struct BufferTouches {
  std::int64_t cell_bytes = 1;
  std::int64_t bytes_before = 0;  // How far the kernel reached before the buffer's start.
  std::int64_t end = 0;           // In bytes, of all accesses.
  std::int64_t written_end = 0;
  std::int64_t read = 0;
  std::int64_t written = 0;
  std::int64_t contested_by_threads = 0;  // Written by two threads of one block.
  std::int64_t contested_by_blocks = 0;
  bool reads_initial_values = false;
  // Of the cells whose content changed.
  std::int64_t changed = 0;
  std::int64_t varied = 0;  // They differ from the changed cell before them.
  std::int64_t non_finite = 0;
};

constexpr std::string_view too_much_work = "it is too large, even at the smallest sizes that init can give it";

struct TrialRun {
  std::string fault;        // Empty if it ran to its end.
  bool is_endless = false;  // The fault is that it took too long.
  bool sees_reads = false;  // Otherwise only the changes to buffers are known, as on OpenCL.
  Dimensions grid = {1, 1, 1};
  std::map<std::string, BufferTouches> buffers;
  // The cells of its results, or of its inputs where the results are all totals.
  std::int64_t reach = 0;
  // Along each axis, the blocks up to the last one that added to the reach.
  Dimensions useful_blocks = {1, 1, 1};
  bool has_idle_half = false;  // Half of the grid has the same reach. Known only where reads are not seen.
  std::int64_t dynamic_shared_bytes = 0;
  std::int64_t shared_reads = 0;
  std::int64_t unwritten_shared_reads = 0;
};

struct TrialOptions {
  std::optional<Dimensions> grid;  // In place of the problem's own.
  // The buffers that every block may add to, or write one result to, whether or not it has any data to work on.
  std::set<std::string> totals;
  bool adapts_to_grid = false;  // The kernel reads the grid's size.
};

struct TrialJob {
  Instance instance;  // Its problem has one launch, and a fill for every buffer.
  Binary binary;
  TrialOptions options;
};

// A kernel that crashes or never ends gives a fault. Throws Interrupted.
TrialRun run_trial(const TrialJob& job, const WorkerSettings& worker);
// In this process. Throws what the device and the problem throw.
TrialRun run_trial_here(const TrialJob& job, Backend& backend);

}  // namespace scaffold
}  // namespace warpfit
