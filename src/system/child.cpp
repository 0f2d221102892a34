#include "system/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "core/error.hpp"
#include "system/spawn.hpp"

namespace warpfit {
namespace {

std::pair<Descriptor, Descriptor> checked_pair(int result, const std::array<int, 2>& ends) {
  if (result != 0) throw JobError(fmt::format("cannot connect to a child process: {}", std::strerror(errno)));
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{};
  return checked_pair(pipe2(ends.data(), O_CLOEXEC), ends);
}

std::pair<Descriptor, Descriptor> make_socket_pair() {
  std::array<int, 2> ends{};
  return checked_pair(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), ends);
}

bool read_available(const Descriptor& from, std::string& into, std::size_t limit) {
  // A bounded number of reads, so that an endless writer cannot keep the caller from its deadline.
  constexpr int most_reads = 32;
  // Some slack over the limit, so that the text is not moved after every read.
  const std::size_t most_kept = limit + limit / 8;
  std::array<char, 65536> piece;
  pollfd ready{from.number(), POLLIN, 0};
  for (int reads = 0; reads < most_reads && poll(&ready, 1, 0) > 0; ++reads) {
    const ssize_t bytes = read(from.number(), piece.data(), piece.size());
    if (bytes <= 0) return bytes < 0 && errno == EINTR;
    // Growing by doubling would hold two copies at once. Reserved pages cost nothing until they are written.
    if (into.size() > piece.size()) into.reserve(most_kept + piece.size());
    into.append(piece.data(), static_cast<std::size_t>(bytes));
    if (into.size() > most_kept) into.erase(0, into.size() - limit);
  }
  return true;
}

// Launchers and `timeout` put their children in groups of their own, but leave them in the session.
void kill_session(pid_t leader) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const pid_t process = std::atoi(entry.path().filename().c_str());
    if (process > 0 && getsid(process) == leader && getpgid(process) != leader) kill(process, SIGKILL);
  }
  kill(-leader, SIGKILL);
}

std::string Exit::text() const {
  return signal != 0 ? fmt::format("signal {} ({})", signal, strsignal(signal)) : fmt::format("exit status {}", code);
}

Child::Child(const std::vector<std::string>& arguments, const ProcessOptions& options,
             const std::vector<Redirection>& redirections, bool own_group)
    : own_group_(own_group) {
  Spawn request{.arguments = arguments, .options = options, .leads_session = own_group};
  for (const auto& [ours, theirs] : redirections) request.descriptors.push_back({.number = theirs, .copy_of = ours});
  request.descriptors.push_back({.number = STDIN_FILENO, .path = "/dev/null", .open_flags = O_RDONLY});
  pid_ = spawn(request);
}

Child::~Child() {
  signal(SIGKILL);
  wait();
}

void Child::signal(int number) const {
  if (!exit_) kill(own_group_ ? -pid_ : pid_, number);
}

bool Child::has_ended() const {
  siginfo_t info{};
  return exit_ || waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

Exit Child::wait() {
  if (exit_) return *exit_;
  // Until the child is reaped its number cannot be given to another group, so the kill reaches only its own.
  siginfo_t info{};
  while (waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
  if (own_group_) kill_session(pid_);
  waitpid(pid_, nullptr, 0);
  return exit_.emplace(info.si_code == CLD_EXITED ? Exit{info.si_status, 0}
                                                  : Exit{128 + info.si_status, info.si_status});
}

}  // namespace warpfit
