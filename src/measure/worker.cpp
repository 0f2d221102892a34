#include "measure/worker.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <utility>

#include "core/text.hpp"
#include "system/stopwatch.hpp"

namespace warpfit {
namespace {

constexpr std::size_t kept_output_bytes = 8192;
constexpr int tick_ms = 50;
constexpr double longest_tick_s = 4 * tick_ms / 1000.0;

// A copy that no redirection to the worker's fixed numbers can overwrite.
Descriptor above_fixed_numbers(const Descriptor& descriptor) {
  return Descriptor(fcntl(descriptor.number(), F_DUPFD_CLOEXEC, worker_heartbeat + 1));
}

// Tells the listener of the end too, should the worker die meanwhile.
class CodeGenerationWatch {
 public:
  explicit CodeGenerationWatch(const std::function<void(bool)>& listener) : listener_(listener) {}
  CodeGenerationWatch(const CodeGenerationWatch&) = delete;
  CodeGenerationWatch& operator=(const CodeGenerationWatch&) = delete;
  ~CodeGenerationWatch() { set(false); }

  bool is_under_way() const { return is_under_way_; }
  void set(bool is_under_way) {
    if (std::exchange(is_under_way_, is_under_way) != is_under_way && listener_) listener_(is_under_way);
  }

 private:
  const std::function<void(bool)>& listener_;
  bool is_under_way_ = false;
};

}  // namespace

Worker::Worker(const WorkerSettings& settings) : interrupt_(settings.stop) {
  const Descriptor heartbeat_file = above_fixed_numbers(make_heartbeat_file());
  heartbeat_ = map_heartbeat(heartbeat_file.number());
  auto [our_socket, their_socket] = make_socket_pair();
  auto [printed, their_output] = make_pipe();
  socket_ = std::move(our_socket);
  printed_ = std::move(printed);
  const Descriptor theirs = above_fixed_numbers(their_socket);
  const ProcessOptions options = {.environment = {{"TMPDIR", scratch_.path()}}};
  const std::vector<Redirection> redirections = {{their_output.number(), STDOUT_FILENO},
                                                 {their_output.number(), STDERR_FILENO},
                                                 {theirs.number(), worker_socket},
                                                 {heartbeat_file.number(), worker_heartbeat}};
  child_ = std::make_unique<Child>(std::vector<std::string>{settings.program, worker_argument, scratch_.path()},
                                   options, redirections, true);
}

void Worker::set_paused(bool paused) {
  paused_ = paused;
  child_->signal(paused ? SIGSTOP : SIGCONT);
}

Message Worker::exchange(const Message& request, const Timeouts& timeouts) {
  output_.clear();
  heartbeat_->subject = -1;
  heartbeat_->cancelled = false;
  heartbeat_->beat(false);
  awaits_reply_ = true;
  if (!send_frame(socket_.number(), encode_message(request))) report_death();
  CodeGenerationWatch generation(timeouts.on_code_generation);
  for (;;) {
    await_reply(timeouts, generation.is_under_way());
    const std::optional<std::string> frame = receive_frame(socket_.number());
    if (!frame) report_death();
    Message message = decode_message(*frame);
    if (const auto* news = std::get_if<CodeGeneration>(&message)) {
      generation.set(news->is_under_way);
      continue;
    }
    awaits_reply_ = false;
    return message;
  }
}

void Worker::await_reply(const Timeouts& timeouts, bool is_generating_code) {
  std::array<pollfd, 2> watched = {{{socket_.number(), POLLIN, 0}, {printed_.number(), POLLIN, 0}}};
  std::uint64_t beats = heartbeat_->beats;
  double silent_s = 0;
  bool has_told_of_silence = false;
  std::optional<Stopwatch> since_stop;
  for (;;) {
    const Stopwatch tick;
    watched[0].revents = 0;
    poll(watched.data(), watched.size(), tick_ms);
    if (!read_available(printed_, output_, kept_output_bytes)) watched[1].fd = -1;
    interrupt_.throw_if_interrupted();
    if (watched[0].revents != 0) return;
    if (timeouts.stop.stop_requested() && !heartbeat_->cancelled.exchange(true)) since_stop.emplace();
    if (since_stop && since_stop->seconds() >= timeouts.grace_s) throw Abandoned();

    // A tick counts for little more than its length, so that a suspended job does not time out when it resumes.
    if (!paused_) silent_s += std::min(tick.seconds(), longest_tick_s);
    const double limit_s = heartbeat_->running && !is_generating_code ? timeouts.run_s : timeouts.other_s;
    if (const std::uint64_t now = heartbeat_->beats; now != beats) {
      beats = now;
      silent_s = 0;
    } else if (silent_s > limit_s) {
      throw WorkerLost(Status::timeout, fmt::format("did not finish in {:.3g} s", limit_s));
    }
    const bool is_long_silence = timeouts.on_long_silence && silent_s > timeouts.long_silence_s;
    if (is_long_silence && !std::exchange(has_told_of_silence, true)) timeouts.on_long_silence(silent_s);
  }
}

void Worker::report_death() {
  const Exit exit = child_->wait();
  read_available(printed_, output_, kept_output_bytes);
  const std::string_view said = trim(output_);
  throw WorkerLost(Status::crash, fmt::format("ended by {}{}{}", exit.text(), said.empty() ? "" : "\n", said));
}

}  // namespace warpfit
