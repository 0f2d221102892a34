// What the tuning library needs from the program around it.
#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "measure/device_lock.hpp"
#include "measure/worker_settings.hpp"

namespace warpfit {

struct NoticesGiven {
  std::mutex mutex;
  std::set<std::string> texts;
};

struct Environment {
  WorkerSettings worker;  // The worker's path, and the stop token.
  Notice notice;          // It may be called from any thread.
  std::shared_ptr<NoticesGiven> said = std::make_shared<NoticesGiven>();

  const StopToken& stop() const { return worker.stop; }
  // For what each size and device of a run would say again.
  Notice notice_once() const {
    return [notice = notice, said = said](const std::string& text) {
      if (const std::scoped_lock lock(said->mutex); said->texts.insert(text).second) notice(text);
    };
  }
  // For work whose notices the user has had already, or has no use for. What it leaves unsaid can still be said here.
  Environment silenced() const {
    return {.worker = worker, .notice = [](const std::string& /*text*/) {}};
  }
};

}  // namespace warpfit
