#include "capture/program_run.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <map>
#include <thread>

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

std::vector<std::string> capture_environment(const ProgramRun& run, const std::string& spool,
                                             const TemporaryFolder& links) {
  std::map<std::string, std::string> changed = {
      {spool_variable, spool}, {kernel_variable, run.kernel}, {skip_variable, std::to_string(run.skip)}};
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

pid_t start_program(std::vector<std::string> command, std::vector<std::string> environment, bool output_to_stderr) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output_to_stderr) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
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
    struct sigaction relay{};
    relay.sa_flags = SA_SIGINFO | SA_RESTART;
    // What the terminal sends has reached the program already.
    relay.sa_sigaction = [](int number, siginfo_t* sender, void*) {
      if (sender->si_code == SI_USER) waiting_ = number;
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
    for (std::size_t i = 0; i < numbers.size(); ++i) sigaction(numbers[i], &before_[i], nullptr);
  }

  static void pass_to(pid_t program) {
    if (const int number = waiting_.exchange(0); number != 0) kill(program, number);
  }

 private:
  static constexpr std::array<int, 6> numbers = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
  static inline std::atomic<int> waiting_ = 0;
  std::array<struct sigaction, numbers.size()> before_{};
};

}  // namespace

Exit run_with_capture(const ProgramRun& run, const std::string& spool, const std::function<void()>& meanwhile) {
  constexpr std::chrono::milliseconds between_looks{10};
  const std::string& name = run.command.front();
  if (links_cuda_statically(name.find('/') != std::string::npos ? name : find_program(name).value_or(""))) {
    throw InputError(static_runtime_advice(name));
  }
  const TemporaryFolder links;
  const SignalRelay relay;
  const pid_t program = start_program(run.command, capture_environment(run, spool, links), run.output_to_stderr);
  int status = 0;
  while (waitpid(program, &status, WNOHANG) == 0) {
    SignalRelay::pass_to(program);
    meanwhile();
    std::this_thread::sleep_for(between_looks);
  }
  return WIFSIGNALED(status) ? Exit{128 + WTERMSIG(status), WTERMSIG(status)} : Exit{WEXITSTATUS(status), 0};
}

}  // namespace warpfit::capture
