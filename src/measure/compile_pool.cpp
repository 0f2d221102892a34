#include "measure/compile_pool.hpp"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "core/compilers.hpp"
#include "core/machine_failure.hpp"
#include "measure/compile_cache.hpp"
#include "measure/worker.hpp"
#include "system/hash.hpp"
#include "system/stopwatch.hpp"

namespace warpfit {

struct CompilePool::State {
  struct Job {
    std::string key;
    Program program;
    std::promise<Compiled> promise;
  };
  // One thread and the worker that it drives. Others touch `worker` only under the mutex.
  struct Slot {
    std::unique_ptr<Worker> worker;
    std::jthread thread;
    std::optional<std::vector<std::string>> options;  // Those that the worker has compiled with.
  };

  State(DeviceInfo pool_target, CompileSettings pool_settings)
      : target(std::move(pool_target)), settings(std::move(pool_settings)) {}

  std::string open_compiler(Worker& worker, const std::stop_token& stop) const {
    try {
      return worker.call<Text>(OpenCompiler{target, settings.compiler}, {.stop = stop}).text;
    } catch (const WorkerLost& lost) {
      throw JobError("starting the compiler for " + target.label() + " " + lost.what());
    }
  }

  // A GPU's binary depends on its architecture alone, so a login node can fill the cache.
  std::string key_of(const Program& program) const {
    const DeviceIdentity& device = target.identity;
    Hasher hasher;
    hasher.add(WARPFIT_VERSION)
        .add(identity)
        .add(device.backend)
        .add(device.arch)
        .add(settings.compiler.sanitize ? "sanitize" : "");
    if (device.is_cpu || program.language == Language::opencl) hasher.add(device.name).add(target.driver);
    // nvcc's host compiler preprocesses the source.
    hasher.add(environment_variable("NVCC_CCBIN").value_or(""));
    return hasher.add(encode_message(CompileRequest{program})).hex();
  }

  bool is_worth_keeping(const CompileResult& result) const {
    if (!settings.use_cache || is_machine_failure(result.status, result.log)) return false;
    return result.status != Status::compile_error || settings.cache_failures;
  }

  void replace_worker(Slot& slot, std::unique_ptr<Worker> worker) {
    const std::scoped_lock lock(mutex);
    slot.worker = std::move(worker);
    if (slot.worker && pauses > 0) slot.worker->set_paused(true);
  }

  // NVRTC and hiprtc run inside their worker, and keep some options for the rest of its life, as NVRTC 13.0 does
  // -restrict. So a worker of theirs serves only programs whose options differ in nothing but macros.
  bool may_hold_other_options(Slot& slot, const Program& program) const {
    if (!compiler_kind(identity).ends_with("rtc")) return false;
    std::vector<std::string> options = program.options;
    std::erase_if(options,
                  [](const std::string& option) { return option.starts_with("-D") || option.starts_with("-U"); });
    const auto earlier = std::exchange(slot.options, options);
    return earlier && *earlier != options;
  }

  Compiled compile(Slot& slot, const Job& job, const std::stop_token& stop) {
    if (may_hold_other_options(slot, job.program)) replace_worker(slot, nullptr);
    if (!slot.worker) {
      replace_worker(slot, std::make_unique<Worker>(settings.worker));
      open_compiler(*slot.worker, stop);
    }
    const Stopwatch clock;
    Compiled compiled;
    try {
      compiled.result =
          slot.worker->call<CompileResult>(CompileRequest{job.program}, {.other_s = settings.timeout_s, .stop = stop});
      if (is_worth_keeping(compiled.result)) cache.put(job.key, compiled.result);
    } catch (const WorkerLost& lost) {
      replace_worker(slot, nullptr);
      compiled.result = {lost.status() == Status::timeout ? Status::timeout : Status::compile_error,
                         std::string("the compiler ") + lost.what()};
    }
    compiled.compile_ms = clock.ms();
    return compiled;
  }

  void serve(Slot& slot, const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    while (wake.wait(lock, stop, [this] { return !queue.empty() && pauses <= 0; }) && !stop.stop_requested()) {
      Job job = std::move(queue.front());
      queue.pop_front();
      lock.unlock();
      try {
        job.promise.set_value(compile(slot, job, stop));
      } catch (...) {
        replace_worker(slot, nullptr);
        job.promise.set_exception(std::current_exception());
      }
      if (on_done) on_done();
      lock.lock();
      in_flight.erase(job.key);
    }
  }

  DeviceInfo target;
  CompileSettings settings;
  std::string identity;
  CompileCache cache = CompileCache::usual();
  std::function<void()> on_done;

  std::mutex mutex;
  std::condition_variable_any wake;
  std::deque<Job> queue;
  std::map<std::string, std::shared_future<Compiled>> in_flight;
  int pauses = 0;
  std::deque<Slot> slots;
};

CompilePool::CompilePool(const DeviceInfo& target, const CompileSettings& settings)
    : state_(std::make_unique<State>(target, settings)) {
  state_->slots.resize(static_cast<std::size_t>(settings.jobs));
  state_->slots.front().worker = std::make_unique<Worker>(settings.worker);
  state_->identity = state_->open_compiler(*state_->slots.front().worker, {});
}

CompilePool::~CompilePool() { abandon(); }

const std::string& CompilePool::compiler_identity() const { return state_->identity; }

void CompilePool::on_done(std::function<void()> callback) { state_->on_done = std::move(callback); }

std::shared_future<Compiled> CompilePool::submit(const Program& program) {
  State::Job job{state_->key_of(program), program};
  std::shared_future<Compiled> future = job.promise.get_future();
  const std::scoped_lock lock(state_->mutex);
  if (const auto same = state_->in_flight.find(job.key); same != state_->in_flight.end()) return same->second;
  if (auto cached = state_->settings.use_cache ? state_->cache.find(job.key) : std::nullopt) {
    job.promise.set_value({.result = std::move(*cached), .cached = true});
    return future;
  }
  state_->in_flight.emplace(job.key, future);
  state_->queue.push_back(std::move(job));
  // Workers start only as they are needed.
  for (std::size_t i = 0; i < std::min(state_->slots.size(), state_->in_flight.size()); ++i) {
    State::Slot& slot = state_->slots[i];
    if (slot.thread.joinable()) continue;
    slot.thread =
        std::jthread([state = state_.get(), &slot](const std::stop_token& stop) { state->serve(slot, stop); });
  }
  state_->wake.notify_one();
  return future;
}

void CompilePool::set_paused(bool paused) {
  const std::scoped_lock lock(state_->mutex);
  state_->pauses += paused ? 1 : -1;
  for (const State::Slot& slot : state_->slots) {
    if (slot.worker) slot.worker->set_paused(state_->pauses > 0);
  }
  state_->wake.notify_all();
}

void CompilePool::abandon() {
  for (State::Slot& slot : state_->slots) slot.thread.request_stop();
  for (State::Slot& slot : state_->slots) slot.thread = {};
  state_->queue.clear();
  state_->in_flight.clear();
}

std::string CompilePool::listing(const Program& program, Listing kind) {
  Worker worker(state_->settings.worker);
  state_->open_compiler(worker, {});
  try {
    return worker.call<Text>(CompileRequest{program, kind}, {.other_s = state_->settings.timeout_s}).text;
  } catch (const WorkerLost& lost) {
    throw JobError(std::string("the compiler ") + lost.what());
  }
}

}  // namespace warpfit
