#include "capture/program_run.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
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

namespace warpfit::capture {
namespace {

namespace fs = std::filesystem;

// Beside the program in a build folder, or where `cmake --install` puts it. Empty if it was not built.
std::string injected_library(const std::string& name, const TemporaryFolder& links) {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  const std::string file = fmt::format("warpfit-capture-{}.so", name);
  for (const fs::path& path : {folder / file, folder.parent_path() / "libexec/warpfit" / file}) {
    if (!fs::exists(path)) continue;
    if (path.string().find_first_of(" :") == std::string::npos) return path;
    // Loaders split their lists at spaces and colons, and know no quotes.
    fs::create_symlink(path, links / file);
    return links / file;
  }
  return {};
}

using Variables = std::map<std::string, std::string>;

Variables injection_variables(const Variables& task, const SpoolFolder& spool, const TemporaryFolder& links) {
  Variables changed = task;
  changed[spool_variable] = spool.path();
  const auto append = [&changed](const char* name, const std::string& item) {
    const std::string list = environment_variable(name).value_or("");
    if (!item.empty()) changed[name] = list.empty() ? item : list + ":" + item;
  };
  const std::string preloaded = injected_library("gpu", links);
  if (preloaded.empty()) throw JobError("warpfit-capture-gpu.so is neither beside warpfit nor in ../libexec/warpfit");
  append("LD_PRELOAD", preloaded);
  append("OPENCL_LAYERS", injected_library("opencl", links));
  // A program built with AddressSanitizer would otherwise refuse to start behind a preloaded library.
  append("ASAN_OPTIONS", "verify_asan_link_order=0");
  // With its cache, PyOpenCL adds a random line to each source, and in later runs it loads a binary instead.
  changed["PYOPENCL_NO_CACHE"] = "1";
  return changed;
}

std::vector<std::string> environment_with(const Variables& changed) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changed.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changed) entries.push_back(name + "=" + value);
  return entries;
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

void redirect_streams(const ProgramRun& run, posix_spawn_file_actions_t& actions) {
  using enum ProgramRun::Output;
  if (!run.input_file.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, run.input_file.c_str(), O_RDONLY, 0);
  }
  if (run.output == to_file || run.output == discarded) {
    const char* path = run.output == to_file ? run.output_file.c_str() : "/dev/null";
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
  }
  if (run.output != inherited) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
}

pid_t start_program(const ProgramRun& run, const Variables& changed) {
  std::vector<std::string> command = run.command;
  std::vector<std::string> environment = environment_with(changed);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  redirect_streams(run, actions);
  // These are the signals that warpfit may ignore for its own sake.
  sigset_t ignored_by_us;
  sigemptyset(&ignored_by_us);
  sigaddset(&ignored_by_us, SIGPIPE);
  sigaddset(&ignored_by_us, SIGXFSZ);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &ignored_by_us);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t program = 0;
  const int error = posix_spawnp(&program, command.front().c_str(), &actions, &attributes, c_strings(command).data(),
                                 c_strings(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw InputError(fmt::format("cannot start {}: {}", command.front(), std::strerror(error)));
  return program;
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
  const std::string nanoseconds = fmt::format("{:.0f}", delay_ms * 1e6);
  return run_injected(run, {{task_variable, listing_task}, {delay_variable, nanoseconds}}, spool);
}

ProgramEnd run_recording(const ProgramRun& run, const SpoolFolder& spool, const RecordingRequest& request,
                         const std::function<void()>& meanwhile) {
  refuse_static_runtime(run);
  write_file_atomically(spool.path() / wanted_file, records_text(wanted_records(request)));
  return run_injected(run, {{task_variable, recording_task}}, spool, meanwhile);
}

ProgramEnd run_substituted(const ProgramRun& run, const SpoolFolder& spool, const std::vector<BundleRow>& rows) {
  write_file_atomically(spool.path() / bundle_file, encode_bundle(with_linked_images(rows)));
  const ProgramEnd end = run_injected(run, {{task_variable, substituting_task}}, spool);
  keep_linked_images(spool, rows);
  return end;
}

}  // namespace warpfit::capture
