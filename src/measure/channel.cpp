#include "measure/channel.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/error.hpp"

namespace warpfit {
namespace {

template <class Byte, class Transfer>
bool transfer_all(Byte* data, std::size_t size, const Transfer& transfer) {
  while (size > 0) {
    const ssize_t done = transfer(data, size);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return false;
    data += done;
    size -= static_cast<std::size_t>(done);
  }
  return true;
}

[[noreturn]] void fail_to_share() {
  throw JobError(fmt::format("cannot share a page with a worker: {}", std::strerror(errno)));
}

}  // namespace

Descriptor make_heartbeat_file() {
  Descriptor file(memfd_create("warpfit-heartbeat", MFD_CLOEXEC));
  if (ftruncate(file.number(), sizeof(Heartbeat)) != 0) fail_to_share();
  return file;
}

std::shared_ptr<Heartbeat> map_heartbeat(int descriptor) {
  void* page = mmap(nullptr, sizeof(Heartbeat), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (page == MAP_FAILED) fail_to_share();
  return {static_cast<Heartbeat*>(page), [](Heartbeat* heartbeat) { munmap(heartbeat, sizeof(Heartbeat)); }};
}

bool send_frame(int socket, const std::string& bytes) {
  const auto put = [socket](const char* data, std::size_t size) { return send(socket, data, size, MSG_NOSIGNAL); };
  const std::uint64_t size = bytes.size();
  return transfer_all(reinterpret_cast<const char*>(&size), sizeof size, put) && transfer_all(bytes.data(), size, put);
}

std::optional<std::string> receive_frame(int socket) {
  const auto get = [socket](char* data, std::size_t size) { return recv(socket, data, size, 0); };
  std::uint64_t size = 0;
  if (!transfer_all(reinterpret_cast<char*>(&size), sizeof size, get)) return std::nullopt;
  std::string bytes(size, '\0');
  if (!transfer_all(bytes.data(), size, get)) return std::nullopt;
  return bytes;
}

}  // namespace warpfit
