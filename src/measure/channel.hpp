// How a worker is wired to its parent: a socket for messages, and a shared page that shows it to be alive.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "system/child.hpp"

namespace warpfit {

// The first argument that makes this program a worker, and the descriptors that it then has.
constexpr const char* worker_argument = "--warpfit-worker";
constexpr int worker_socket = 3;
constexpr int worker_heartbeat = 4;

// A page, not messages, so that a timed run wakes no other process.
struct Heartbeat {
  std::atomic<std::uint64_t> beats = 0;
  std::atomic<bool> running = false;     // A variant's run is under way, and its timeout applies.
  std::atomic<int> subject = -1;         // Which variant of a comparison is to blame if the worker dies now,
  std::array<char, 128> subject_name{};  // and its name if it is a vendor's library.
  std::atomic<bool> cancelled = false;   // Set by the parent, which no longer wants the trial's outcome.

  void blame(std::size_t index, const std::string& name) {
    subject = static_cast<int>(index);
    subject_name.at(name.copy(subject_name.data(), subject_name.size() - 1)) = '\0';
  }

  void beat(bool now_running) {
    running = now_running;
    ++beats;
  }
};

Descriptor make_heartbeat_file();
std::shared_ptr<Heartbeat> map_heartbeat(int descriptor);

// Both fail quietly where the other end has gone.
bool send_frame(int socket, const std::string& bytes);
std::optional<std::string> receive_frame(int socket);

}  // namespace warpfit
