#include "backends/cpu/executor.hpp"

#include <algorithm>

namespace warpfit::cpu {
namespace {

// Enough claims for each core to even out the load, and few enough not to contend for the counter.
constexpr std::int64_t claims_per_core = 32;

}  // namespace

Executor::Executor(int cores, int lanes) : cores_(cores), lanes_(lanes) {
  for (int i = 0; i < cores; ++i) workers_.emplace_back([this] { work(); });
}

Executor::~Executor() {
  const Lock lock(mutex_);
  stopping_ = true;
  work_arrived_.notify_all();
}

Queue& Executor::add_queue() {
  const Lock lock(mutex_);
  return queues_.emplace_back();
}

void Executor::remove_queue(Queue& queue) {
  Lock lock(mutex_);
  drain(queue, lock);
  queues_.remove_if([&](const Queue& other) { return &other == &queue; });
}

void Executor::submit(Queue& queue, Operation operation) {
  Lock lock(mutex_);
  throw_if_faulted();
  if (operation.awaits) operation.awaits->awaited = true;
  queue.operations.push_back(std::move(operation));
  const bool starts = queue.operations.size() == 1 && can_run(queue);
  lock.unlock();
  if (starts) work_arrived_.notify_one();
}

void Executor::hold(Queue& queue) {
  const Lock lock(mutex_);
  if (!queue.before_gate) queue.before_gate = queue.operations.size();
}

void Executor::release(Queue& queue) {
  const Lock lock(mutex_);
  queue.before_gate.reset();
  work_arrived_.notify_one();
}

void Executor::retire(const std::shared_ptr<const void>& resource) {
  const Lock lock(mutex_);
  for (Queue& queue : queues_) {
    if (!queue.operations.empty()) queue.operations.push_back({.keeps = resource});
  }
}

void Executor::finish(Queue& queue) {
  Lock lock(mutex_);
  drain(queue, lock);
  throw_if_faulted();
}

void Executor::await(Mark& mark) {
  Lock lock(mutex_);
  mark.awaited = true;
  progressed_.wait(lock, [&] { return mark.passed.has_value(); });
  throw_if_faulted();
}

std::optional<std::chrono::steady_clock::time_point> Executor::time_of(const Mark& mark) {
  const Lock lock(mutex_);
  throw_if_faulted();
  return mark.passed;
}

bool Executor::can_run(const Queue& queue) const {
  if (queue.operations.empty() || queue.before_gate == 0 || busy_ == cores_) return false;
  const Operation& front = queue.operations.front();
  if (queue.threads_at_front == 0) return !front.awaits || front.awaits->passed;
  return front.launch && !front.launch->shape().cooperative && front.launch->has_unclaimed_blocks();
}

void Executor::work() {
  Lock lock(mutex_);
  while (!stopping_) {
    const auto queue = std::ranges::find_if(queues_, [&](const Queue& candidate) { return can_run(candidate); });
    if (queue == queues_.end()) {
      work_arrived_.wait(lock);
    } else {
      run_available(*queue, lock);
    }
  }
}

void Executor::drain(Queue& queue, Lock& lock) {
  queue.before_gate.reset();
  run_available(queue, lock);
  // The core that this thread had is free again.
  if (std::ranges::any_of(queues_, [&](const Queue& other) { return can_run(other); })) work_arrived_.notify_one();
  progressed_.wait(lock, [&] { return queue.operations.empty(); });
}

void Executor::run_available(Queue& queue, Lock& lock) {
  while (can_run(queue)) run_front(queue, lock);
}

void Executor::run_front(Queue& queue, Lock& lock) {
  Operation& front = queue.operations.front();
  if (front.records) {
    front.records->passed = std::chrono::steady_clock::now();
    if (front.records->awaited) {
      work_arrived_.notify_all();
      progressed_.notify_all();
    }
  } else if (fault_) {
    if (front.launch) front.launch->abandon();
  } else if (front.action || front.launch) {
    ++busy_;
    ++queue.threads_at_front;
    const bool wants_help = front.launch && front.launch->blocks() > 1 && can_run(queue);
    lock.unlock();
    // Each helper calls the next, so a short launch wakes few.
    if (wants_help) work_arrived_.notify_one();
    front.launch ? run_launch(*front.launch) : front.action();
    lock.lock();
    --busy_;
    --queue.threads_at_front;
  }
  if (queue.threads_at_front > 0) return;
  queue.operations.pop_front();
  if (queue.before_gate) --*queue.before_gate;
  if (queue.operations.empty()) progressed_.notify_all();
}

void Executor::run_launch(Launch& launch) {
  if (!launch.shape().cooperative) {
    // An observer sees the blocks in their order, so one core claims them all.
    const std::int64_t claims = launch.is_observed() ? 1 : claims_per_core * cores_;
    run_blocks(launch, std::max<std::int64_t>(1, launch.blocks() / claims));
    return;
  }
  std::vector<std::jthread> others;
  for (std::int64_t block = 1; block < launch.blocks(); ++block) others.emplace_back([&] { run_blocks(launch, 1); });
  run_blocks(launch, 1);
}

void Executor::run_blocks(Launch& launch, std::int64_t share) {
  Lock lock(mutex_);
  if (spare_runners_.empty()) spare_runners_.push_back(std::make_unique<Runners>(lanes_));
  std::unique_ptr<Runners> runners = std::move(spare_runners_.back());
  spare_runners_.pop_back();
  lock.unlock();
  std::optional<std::string> fault =
      launch.code().emulated ? runners->emulated.run(launch, share) : runners->native.run(launch, share);
  lock.lock();
  if (!fault_) fault_ = std::move(fault);
  spare_runners_.push_back(std::move(runners));
}

void Executor::throw_if_faulted() const {
  if (fault_) throw DeviceError(DeviceError::Kind::fault, *fault_);
}

}  // namespace warpfit::cpu
