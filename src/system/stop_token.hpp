// How a caller ends a run early: at once, or as soon as what was found is stored.
#pragma once

#include <atomic>
#include <exception>

namespace warpfit {

// Ends a command with exit status 130.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

class ToldToFinish : public Interrupted {};

// Unlike a std::stop_source, it may be set from a signal handler.
struct StopRequests {
  std::atomic<bool> interrupt = false;  // Stop now, as for Ctrl-C.
  std::atomic<bool> finish = false;     // End the search and confirm quickly, as for a scheduler's SIGTERM.
};

class StopToken {
 public:
  // This one never asks to stop.
  StopToken() = default;
  // `requests` outlives the token and its copies.
  explicit StopToken(const StopRequests& requests) : requests_(&requests) {}

  bool asked_to_finish() const { return requests_ != nullptr && requests_->finish; }

  void throw_if_interrupted() const {
    if (requests_ != nullptr && requests_->interrupt) throw Interrupted();
    if (finish_interrupts_ && asked_to_finish()) throw ToldToFinish();
  }

  // A copy for which a request to finish that has not come yet throws ToldToFinish.
  StopToken interrupted_by_finish() const {
    StopToken strict = *this;
    strict.finish_interrupts_ = !asked_to_finish();
    return strict;
  }

 private:
  const StopRequests* requests_ = nullptr;
  bool finish_interrupts_ = false;
};

}  // namespace warpfit
