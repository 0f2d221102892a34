#include "system/spawn.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "core/error.hpp"

namespace warpfit {
namespace {

std::vector<std::string> environment_with(const ProcessOptions& options) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  for (const auto& [name, value] : options.environment) {
    const std::string prefix = name + "=";
    std::erase_if(entries, [&prefix](const std::string& entry) { return entry.starts_with(prefix); });
    entries.push_back(prefix + value);
  }
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1, nullptr);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

void set_descriptors(const std::vector<SpawnedDescriptor>& descriptors, posix_spawn_file_actions_t& actions) {
  constexpr mode_t before_umask = 0666;
  for (const SpawnedDescriptor& each : descriptors) {
    if (each.copy_of >= 0) {
      posix_spawn_file_actions_adddup2(&actions, each.copy_of, each.number);
    } else {
      posix_spawn_file_actions_addopen(&actions, each.number, each.path.c_str(), each.open_flags, before_umask);
    }
  }
}

// Signals that we ignore or block would otherwise stay so in the new process. Returns the flags that say so.
int set_signals(SpawnedSignals wanted, posix_spawnattr_t& attributes) {
  sigset_t signals;
  sigemptyset(&signals);
  if (wanted == SpawnedSignals::inherited) {
    // These are the ones that warpfit ignores for its own sake.
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    return POSIX_SPAWN_SETSIGDEF;
  }
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  return POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK;
}

}  // namespace

pid_t spawn(const Spawn& request) {
  std::vector<std::string> words = request.arguments;
  std::vector<std::string> environment = environment_with(request.options);
  const std::string& program = request.arguments.at(0);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  set_descriptors(request.descriptors, actions);
  if (!request.options.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, request.options.folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  const int flags = set_signals(request.signals, attributes) | (request.leads_session ? POSIX_SPAWN_SETSID : 0);
  posix_spawnattr_setflags(&attributes, static_cast<short>(flags));

  pid_t process = 0;
  const int error = posix_spawnp(&process, program.c_str(), &actions, &attributes, null_terminated(words).data(),
                                 null_terminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw JobError(fmt::format("cannot start {}: {}", program, std::strerror(error)));
  return process;
}

}  // namespace warpfit
