#include "capture/program_run.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <map>
#include <thread>

#include "capture/linked_winners.hpp"
#include "capture/program_watchdog.hpp"
#include "capture/protocol.hpp"
#include "capture/static_runtime.hpp"
#include "core/error.hpp"
#include "system/files.hpp"
#include "system/helper_library.hpp"
#include "system/spawn.hpp"

namespace warpfit::capture {
namespace {

namespace fs = std::filesystem;

// Empty if it was not built.
std::string injected_library(const std::string& file, const TemporaryFolder& links) {
  const fs::path path = find_helper_library(file).value_or("");
  if (path.string().find_first_of(" :") == std::string::npos) return path;
  // Loaders split their lists at spaces and colons, and know no quotes.
  fs::create_symlink(path, links / file);
  return links / file;
}

using Variables = std::map<std::string, std::string>;

Variables injection_variables(const Variables& task, const SpoolFolder& spool, const TemporaryFolder& links) {
  Variables changed = task;
  changed[spool_variable] = spool.path();
  const auto append = [&changed](const char* name, const std::string& item) {
    const std::string list = environment_variable(name).value_or("");
    if (!item.empty()) changed[name] = list.empty() ? item : list + ":" + item;
  };
  const std::string gpu_library = "warpfit-capture-gpu.so";
  const std::string preloaded = injected_library(gpu_library, links);
  if (preloaded.empty()) throw JobError(helper_library_is_missing(gpu_library));
  append("LD_PRELOAD", preloaded);
  append("OPENCL_LAYERS", injected_library("warpfit-capture-opencl.so", links));
  // A program built with AddressSanitizer would otherwise refuse to start behind a preloaded library.
  append("ASAN_OPTIONS", "verify_asan_link_order=0");
  // With its cache, PyOpenCL adds a random line to each source, and in later runs it loads a binary instead.
  changed["PYOPENCL_NO_CACHE"] = "1";
  return changed;
}

std::vector<SpawnedDescriptor> streams_of(const ProgramRun& run) {
  using enum ProgramRun::Output;
  std::vector<SpawnedDescriptor> streams;
  if (!run.input_file.empty())
    streams.push_back({.number = STDIN_FILENO, .path = run.input_file, .open_flags = O_RDONLY});
  if (run.output == to_file || run.output == discarded) {
    const std::string path = run.output == to_file ? run.output_file : "/dev/null";
    streams.push_back({.number = STDERR_FILENO, .path = path, .open_flags = O_WRONLY | O_CREAT | O_TRUNC});
  }
  if (run.output != inherited) streams.push_back({.number = STDOUT_FILENO, .copy_of = STDERR_FILENO});
  return streams;
}

pid_t start_program(const ProgramRun& run, const Variables& changed) {
  Spawn request{.arguments = run.command, .descriptors = streams_of(run), .signals = SpawnedSignals::inherited};
  request.options.environment.assign(changed.begin(), changed.end());
  try {
    return spawn(request);
  } catch (const JobError& error) {
    throw InputError(error.what());  // The user named this program.
  }
}

// While it lives, the program decides what a signal means, and warpfit stays to save or remove what was captured.
class SignalRelay {
 public:
  SignalRelay() {
    waiting_ = 0;
    told_to_stop_ = false;
    struct sigaction relay{};
    relay.sa_flags = SA_SIGINFO | SA_RESTART;
    relay.sa_sigaction = [](int number, siginfo_t* sender, void*) {
      if (number != SIGUSR1 && number != SIGUSR2) told_to_stop_ = true;
      // What the terminal sends has reached the program already.
      if (sender->si_code != SI_USER) return;
      const int interrupted_errno = errno;
      waiting_ = number;
      pass_on();
      errno = interrupted_errno;
    };
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      sigaction(numbers[i], nullptr, &before_[i]);
      // Under nohup the program must inherit the ignoring.
      if (before_[i].sa_handler != SIG_IGN) sigaction(numbers[i], &relay, nullptr);
    }
  }
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay() {
    program_ = 0;
    for (std::size_t i = 0; i < numbers.size(); ++i) sigaction(numbers[i], &before_[i], nullptr);
  }

  static void pass_to(pid_t program) {
    program_ = program;
    pass_on();
  }

  static bool was_told_to_stop() { return told_to_stop_; }

 private:
  static void pass_on() {
    const pid_t program = program_;
    if (program == 0) return;
    if (const int number = waiting_.exchange(0); number != 0) kill(program, number);
  }

  static constexpr std::array<int, 6> numbers = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
  static inline std::atomic<pid_t> program_ = 0;
  static inline std::atomic<int> waiting_ = 0;
  static inline std::atomic<bool> told_to_stop_ = false;
  std::array<struct sigaction, numbers.size()> before_{};
};

// Returns once the program has ended, and leaves it unreaped, so that its id cannot yet be another process's. Without
// `meanwhile` nothing is polled, so the time is exact and the program has the processors to itself.
void wait_for_end(pid_t program, const std::function<void()>& meanwhile) {
  constexpr std::chrono::milliseconds between_looks{10};
  for (;;) {
    siginfo_t ended{};
    const int result = waitid(P_PID, static_cast<id_t>(program), &ended, WEXITED | WNOWAIT | (meanwhile ? WNOHANG : 0));
    if (result != 0 && errno != EINTR) {
      throw JobError(fmt::format("cannot wait for the program: {}", std::strerror(errno)));
    }
    if (ended.si_pid == program) return;
    if (!meanwhile) continue;
    meanwhile();
    std::this_thread::sleep_for(between_looks);
  }
}

ProgramEnd run_program(const ProgramRun& run, const Variables& changed, const std::function<void()>& meanwhile) {
  const SignalRelay relay;
  const auto start = std::chrono::steady_clock::now();
  const pid_t program = start_program(run, changed);
  SignalRelay::pass_to(program);
  ProgramWatchdog watchdog(program, run.timeout_s);
  wait_for_end(program, meanwhile);
  const std::chrono::duration<double, std::milli> wall = std::chrono::steady_clock::now() - start;
  const bool timed_out = watchdog.stop();
  SignalRelay::pass_to(0);

  int status = 0;
  waitpid(program, &status, 0);
  const Exit exit = WIFSIGNALED(status) ? Exit{128 + WTERMSIG(status), WTERMSIG(status)} : Exit{WEXITSTATUS(status), 0};
  return {exit, wall.count(), timed_out, SignalRelay::was_told_to_stop()};
}

ProgramEnd run_injected(const ProgramRun& run, const Variables& task, const SpoolFolder& spool,
                        const std::function<void()>& meanwhile = {}) {
  const TemporaryFolder links;
  return run_program(run, injection_variables(task, spool, links), meanwhile);
}

// A simulation may run for hours, so this is said before it starts.
void refuse_static_runtime(const ProgramRun& run) {
  const std::string& name = run.command.front();
  const std::string path = name.find('/') != std::string::npos ? name : find_program(name).value_or("");
  if (links_cuda_statically(path)) throw InputError(static_runtime_advice(name));
}

std::string nanoseconds_text(double ms) { return fmt::format("{:.0f}", ms * 1e6); }

Records wanted_records(const RecordingRequest& request) {
  Records records = {{"limit", std::to_string(request.most_bytes)}};
  for (const WantedLaunch& launch : request.launches) {
    records.emplace_back("kernel", launch.kernel);
    records.emplace_back("code", launch.code);
    records.emplace_back("shape", launch.shape);
    records.emplace_back("skip", std::to_string(launch.skip));
  }
  return records;
}

}  // namespace

ProgramEnd run_plain(const ProgramRun& run) { return run_program(run, {}, {}); }

ProgramEnd run_listing(const ProgramRun& run, const SpoolFolder& spool) { return run_delayed(run, spool, 0); }

ProgramEnd run_delayed(const ProgramRun& run, const SpoolFolder& spool, double delay_ms) {
  refuse_static_runtime(run);
  return run_injected(run, {{task_variable, listing_task}, {delay_variable, nanoseconds_text(delay_ms)}}, spool);
}

ProgramEnd run_recording(const ProgramRun& run, const SpoolFolder& spool, const RecordingRequest& request,
                         const std::function<void()>& meanwhile) {
  refuse_static_runtime(run);
  write_file_atomically(spool.path() / wanted_file, records_text(wanted_records(request)));
  return run_injected(run, {{task_variable, recording_task}}, spool, meanwhile);
}

ProgramEnd run_substituted(const ProgramRun& run, const SpoolFolder& spool, const std::vector<BundleRow>& rows,
                           double delay_ms) {
  write_file_atomically(spool.path() / bundle_file, encode_bundle(with_linked_images(rows)));
  const ProgramEnd end =
      run_injected(run, {{task_variable, substituting_task}, {delay_variable, nanoseconds_text(delay_ms)}}, spool);
  try {
    keep_linked_images(spool, rows);
  } catch (const std::exception&) {
    return end;  // The program has run, and a full cache must not hide how it ended. The next run links again.
  }
  return end;
}

}  // namespace warpfit::capture
