// A worker process, as its parent sees it: in a process group of its own that ends with it.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>

#include "measure/channel.hpp"
#include "measure/messages.hpp"
#include "measure/worker_settings.hpp"
#include "system/files.hpp"

namespace warpfit {

// The worker crashed or ran out of time, and is gone.
class WorkerLost : public std::runtime_error {
 public:
  WorkerLost(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

// The caller no longer wants the answer.
class Abandoned : public std::exception {};

struct Timeouts {
  double run_s = 600;    // For one run of a variant.
  double other_s = 600;  // For anything else between two signs of life.
  std::stop_token stop;
  // After `stop`, the worker is told to cancel and has this long to reply, which keeps it usable.
  double grace_s = 0;
  // Called once, with the seconds, when the worker has been silent so long that a user would wonder.
  std::function<void(double silent_s)> on_long_silence;
  double long_silence_s = 30;
  // Called with true when the driver starts to generate code, which counts as no run, and with false when that ends.
  std::function<void(bool)> on_code_generation;
};

class Worker {
 public:
  explicit Worker(const WorkerSettings& settings = {});

  // Throws WorkerLost, Abandoned or Interrupted, after which this worker is of no use; or the worker's own error.
  template <class Reply>
  Reply call(const Message& request, const Timeouts& timeouts) {
    return expect_reply<Reply>(exchange(request, timeouts));
  }

  // From any thread. Time spent paused counts toward no timeout.
  void set_paused(bool paused);
  int subject() const { return heartbeat_->subject; }
  std::string subject_name() const { return heartbeat_->subject_name.data(); }
  // False once a call has ended without a reply.
  bool is_usable() const { return !awaits_reply_; }
  // The end of what it printed during the last call.
  const std::string& output() const { return output_; }

 private:
  Message exchange(const Message& request, const Timeouts& timeouts);
  void await_reply(const Timeouts& timeouts, bool is_generating_code);
  [[noreturn]] void report_death();

  StopToken interrupt_;
  TemporaryFolder scratch_;
  std::shared_ptr<Heartbeat> heartbeat_;
  Descriptor socket_;
  Descriptor printed_;
  std::unique_ptr<Child> child_;
  std::atomic<bool> paused_ = false;
  bool awaits_reply_ = false;
  std::string output_;
};

}  // namespace warpfit
