// The process that a trial run has to itself.
#include "scaffold/trial_run.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "backends/registry.hpp"
#include "measure/messages.hpp"
#include "system/files.hpp"
#include "system/process.hpp"

namespace warpfit {
namespace scaffold {

template <class Archive>
static void serialize(Archive& archive, BufferTouches& touches) {
  auto& [cell, before, end, written_end, read, written, by_threads, by_blocks, initial, changed, varied, non_finite] =
      touches;
  archive(cell, before, end, written_end, read, written, by_threads, by_blocks, initial, changed, varied, non_finite);
}

template <class Archive>
static void serialize(Archive& archive, TrialRun& run) {
  auto& [fault, endless, sees_reads, grid, buffers, reach, useful, idle, dynamic_shared, shared_reads, unwritten] = run;
  archive(fault, endless, sees_reads, grid, buffers, reach, useful, idle, dynamic_shared, shared_reads, unwritten);
}

template <class Archive>
static void serialize(Archive& archive, TrialOptions& options) {
  auto& [grid, totals, adapts_to_grid] = options;
  archive(grid, totals, adapts_to_grid);
}

namespace {

constexpr std::string_view trial_run_argument = "--trial-run";
// Processor time does not depend on what else the machine is doing. The clock is for a kernel that hangs a GPU.
constexpr rlim_t most_processor_seconds = 20;
constexpr double most_wall_seconds = 180;

template <class... Parts>
void write_parts(const std::string& path, const Parts&... parts) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(parts...);
  write_file_atomically(path, bytes.str());
}

template <class... Parts>
void read_parts(const std::string& path, Parts&... parts) {
  std::istringstream bytes(read_file(path));
  cereal::BinaryInputArchive{bytes}(parts...);
}

TrialRun run_saved_job(const std::string& path) {
  std::string message;
  TrialOptions options;
  read_parts(path, message, options);
  auto saved = expect_reply<OpenMeasurer>(decode_message(message));
  const TrialJob job{std::move(saved.instance), std::move(saved.reference.front()), std::move(options)};
  try {
    const Backends backends = make_backends();
    return run_trial_here(job, backend_named(backends, job.instance.device.identity.backend));
  } catch (const std::exception& error) {
    return {.fault = error.what()};
  }
}

}  // namespace

TrialRun run_trial(const TrialJob& job, const WorkerSettings& worker) {
  const TemporaryFolder folder;
  write_parts(folder / "job", encode_message(OpenMeasurer{.instance = job.instance, .reference = {job.binary}}),
              job.options);
  const ProcessResult child =
      run_process({worker.program, std::string(trial_run_argument), folder / "job", folder / "result"},
                  {.timeout_s = most_wall_seconds});
  worker.stop.throw_if_interrupted();
  // A driver may catch the signal of the first limit, and so meet the second.
  if (child.timed_out || child.signal == SIGXCPU || child.signal == SIGKILL)
    return {.fault = "it did not end", .is_endless = true};
  if (child.signal != 0) return {.fault = fmt::format("it crashed ({})", strsignal(child.signal))};
  if (!child.ok()) return {.fault = fmt::format("it ended with exit status {}", child.exit_code)};
  TrialRun run;
  read_parts(folder / "result", run);
  return run;
}

}  // namespace scaffold

void serve_trial_run(int argc, char** argv) {
  using namespace scaffold;
  if (argc != 4 || argv[1] != trial_run_argument) return;
  const rlimit time{most_processor_seconds, most_processor_seconds + 1};
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CPU, &time);
  setrlimit(RLIMIT_CORE, &no_core_file);
  write_parts(argv[3], run_saved_job(argv[2]));
  std::_Exit(0);
}

}  // namespace warpfit
