// Compiles in parallel worker processes, with a timeout, through a cache on disk.
#pragma once

#include <functional>
#include <future>
#include <memory>
#include <string>

#include "device/backend.hpp"
#include "measure/worker_settings.hpp"

namespace warpfit {

struct CompileSettings {
  CompilerChoice compiler;
  int jobs = 1;
  double timeout_s = 120;
  bool use_cache = true;
  bool cache_failures = false;  // Usually not, since a full disk or a killed compiler looks like one.
  WorkerSettings worker;
};

struct Compiled {
  CompileResult result;
  double compile_ms = 0;
  bool cached = false;
};

// A compiler that crashes gives a compile_error and one that hangs a timeout; other compiles go on.
class CompilePool {
 public:
  // Throws JobError or InputError if the compiler cannot be had.
  CompilePool(const DeviceInfo& target, const CompileSettings& settings);
  ~CompilePool();

  const std::string& compiler_identity() const;
  // Equal programs in flight are compiled once.
  std::shared_future<Compiled> submit(const Program& program);
  // Called from one of the pool's threads whenever a compile ends. Set it before the first submit().
  void on_done(std::function<void()> callback);
  // Stops the compilers where they stand, so that they take no time from a timed run.
  void set_paused(bool paused);
  // Drops every compile that has not ended.
  void abandon();
  std::string listing(const Program& program, Listing kind);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpfit
