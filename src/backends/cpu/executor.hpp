// The queues of all streams, and the threads that work through them.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "backends/cpu/host/block_runner.hpp"
#include "backends/cpu/launch.hpp"
#include "backends/cpu/ptx/route/runner.hpp"

namespace warpfit::cpu {

// One recording of an event.
struct Mark {
  std::optional<std::chrono::steady_clock::time_point> passed;
  bool awaited = false;
};

// An operation has one of these, or none if it only keeps something alive.
struct Operation {
  std::function<void()> action;
  std::unique_ptr<Launch> launch;
  std::shared_ptr<Mark> records;
  std::shared_ptr<Mark> awaits;
  std::shared_ptr<const void> keeps;
};

struct Queue {
  std::deque<Operation> operations;
  std::optional<std::size_t> before_gate;  // How many may run before release().
  int threads_at_front = 0;
};

// At most `cores` threads work at once. A host thread that waits for a queue is one of them if it can be, which saves
// two hand-overs between threads.
class Executor {
 public:
  Executor(int cores, int lanes);
  ~Executor();

  Queue& add_queue();
  void remove_queue(Queue& queue);
  void submit(Queue& queue, Operation operation);
  void hold(Queue& queue);
  void release(Queue& queue);
  // Keeps `resource` until what is queued now has run.
  void retire(const std::shared_ptr<const void>& resource);

  // These throw DeviceError once a kernel has faulted.
  void finish(Queue& queue);
  void await(Mark& mark);
  std::optional<std::chrono::steady_clock::time_point> time_of(const Mark& mark);

 private:
  using Lock = std::unique_lock<std::mutex>;
  // What one working thread needs for each of the two routes.
  struct Runners {
    explicit Runners(int lanes) : native(lanes) {}

    BlockRunner native;
    PtxRunner emulated;
  };

  bool can_run(const Queue& queue) const;
  void work();
  void drain(Queue& queue, Lock& lock);
  void run_available(Queue& queue, Lock& lock);
  void run_front(Queue& queue, Lock& lock);
  void run_launch(Launch& launch);
  void run_blocks(Launch& launch, std::int64_t share);
  void throw_if_faulted() const;

  int cores_;
  int lanes_;
  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable progressed_;
  std::list<Queue> queues_;
  std::vector<std::unique_ptr<Runners>> spare_runners_;
  int busy_ = 0;
  bool stopping_ = false;
  std::optional<std::string> fault_;
  std::vector<std::jthread> workers_;
};

}  // namespace warpfit::cpu
