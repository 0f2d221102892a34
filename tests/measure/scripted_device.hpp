// A device and a workload on a clock of their own: each run takes the time, and does the harm, that its configuration
// asks for.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <system_error>

#include "workload/workload.hpp"

namespace warpfit::testing {

struct Script {
  double now_ms = 0;
  double slowdown = 1;
  double noise = 0;
  std::optional<double> clock_fraction;
  int flushes = 0;
  int checks = 0;
  bool gated = false;
  bool spoilt = false;            // The shared data is wrong, so every check fails.
  bool counts_process = false;    // Runs report their process as a counter.
  std::vector<std::string> runs;  // The names of the variants, in the order run.
  std::vector<Configuration> rivals;
  std::mt19937 random{1};

  std::ptrdiff_t runs_of(const std::string& name) const { return std::ranges::count(runs, name); }
};

class ScriptedDevice : public Device {
 public:
  explicit ScriptedDevice(Script& script) : script_(script) {}

  const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<Memory> allocate(std::size_t /*bytes*/) override { return std::make_unique<NoMemory>(); }
  std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t /*bytes*/) override { return nullptr; }
  std::unique_ptr<Module> load(const Binary& /*binary*/) override { return nullptr; }
  std::unique_ptr<Stream> create_stream() override { return std::make_unique<Queue>(script_); }
  std::unique_ptr<Event> create_event() override { return std::make_unique<Stamp>(); }
  std::optional<double> clock_fraction() override { return script_.clock_fraction; }
  void pose_as_host() { info_.identity.is_cpu = true; }

 private:
  struct NoMemory : Memory {
    DevicePointer pointer() const override { return {}; }
  };
  struct Stamp : Event {
    bool done() override { return true; }
    void synchronize() override {}
    double ms_since(Event& start) override { return ms - dynamic_cast<Stamp&>(start).ms; }
    double ms = 0;
  };
  struct Queue : Stream {
    explicit Queue(Script& shared) : script(shared) {}
    void upload(DevicePointer /*to*/, const void* /*from*/, std::size_t /*bytes*/) override {}
    void download(void* /*to*/, DevicePointer /*from*/, std::size_t /*bytes*/) override {}
    void copy(DevicePointer /*to*/, DevicePointer /*from*/, std::size_t /*bytes*/) override {}
    void fill(DevicePointer /*to*/, std::uint8_t /*byte*/, std::size_t /*bytes*/) override {
      ++script.flushes;
      script.now_ms += 100;
    }
    void launch(Kernel& /*kernel*/, const LaunchShape& /*shape*/, std::span<const Argument> /*arguments*/) override {}
    void record(Event& event) override { dynamic_cast<Stamp&>(event).ms = script.now_ms; }
    void wait(Event& /*event*/) override {}
    void synchronize() override {
      if (script.gated) throw std::logic_error("the host waits for a gated stream");
    }
    void hold() override { script.gated = true; }
    void release() override { script.gated = false; }
    void* native_handle() override { return nullptr; }
    Script& script;
  };

  Script& script_;
  DeviceInfo info_;
};

// A configuration has a `name` and `ms`, and may have `wrong_from`, `refused_from`, `spoils_from`, `damages_from`,
// `crash_from` or `hang_from`, counted in runs. It crashes while the file `crash_if` exists, `overruns` makes a wrong
// run one out of bounds, `slows_device` sets the device's slowdown, and `source` is what the compiler is given.
class ScriptedWorkload : public Workload {
 public:
  explicit ScriptedWorkload(Script& script) : script_(script) {}

  bool has_large_buffers() const override { return false; }

  Plan plan(const Configuration& config) const override {
    const Value* source = config.find("source");
    return {.programs = {{.source = {"k.cu", source != nullptr ? source->text() : config.text()}}}};
  }
  std::unique_ptr<Fixture> prepare(Device& /*device*/, Stream& /*stream*/, Modules /*reference*/) const override {
    return std::make_unique<Data>(script_);
  }

 private:
  struct Run : Runner {
    Run(Script& shared, Configuration given) : script(shared), config(std::move(given)) {}
    bool past(const char* key) const { return config.find(key) != nullptr && runs >= config.at(key).as_int(); }
    void reset(Stream& /*stream*/) override {}
    void rewind(Stream& /*stream*/) override {}
    void run(Stream& /*stream*/) override {
      ++runs;
      if (past("refused_from")) throw DeviceError(DeviceError::Kind::refused, "out of resources");
      if (past("damages_from")) throw std::system_error(std::make_error_code(std::errc::owner_dead));
      const Value* fault = config.find("crash_if");
      if (past("crash_from") || (fault != nullptr && std::filesystem::exists(fault->as_string()))) std::abort();
      while (past("hang_from")) pause();
      script.spoilt |= past("spoils_from");
      if (const Value* slowdown = config.find("slows_device")) script.slowdown = slowdown->as_double();
      script.runs.push_back(config.at("name").as_string());
      script.now_ms += config.at("ms").as_double() * script.slowdown *
                       (1 + script.noise * std::normal_distribution<>()(script.random));
    }
    std::optional<std::string> check(Stream& /*stream*/) override {
      ++script.checks;
      return past("wrong_from") || script.spoilt ? std::optional<std::string>("y[0] is 1, expected 2") : std::nullopt;
    }
    bool wrote_out_of_bounds(Stream& /*stream*/) const override { return config.find("overruns") != nullptr; }
    NamedValues counters() const override {
      return script.counts_process ? NamedValues{{"process", getpid()}} : NamedValues();
    }
    Script& script;
    Configuration config;
    int runs = 0;
  };
  struct Data : Fixture {
    explicit Data(Script& shared) : script(shared) {}
    std::unique_ptr<Runner> load(const Configuration& config, Modules /*modules*/) override {
      return std::make_unique<Run>(script, config);
    }
    std::vector<Rival> rivals() override {
      std::vector<Rival> all;
      for (const Configuration& config : script.rivals)
        all.push_back({config.at("name").as_string(), std::make_unique<Run>(script, config)});
      return all;
    }
    Script& script;
  };

  Script& script_;
};

}  // namespace warpfit::testing
