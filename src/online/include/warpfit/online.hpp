// The C++17 face of <warpfit/online.h>, which says what each call does.
#pragma once

#include <warpfit/online.h>

#include <functional>
#include <warpfit/runtime.hpp>

namespace warpfit {
inline namespace runtime_v1 {

struct TunerOptions {
  std::string db;           // The store. Else WARPFIT_DB, else warpfit.db.
  std::int64_t budget = 0;  // Distinct configurations, stored ones included. With 0 the search decides, up to 100.
  std::uint64_t seed = 0;
  std::string version;     // Stands for the program's source. Another value makes stored results stale.
  bool read_only = false;  // Use what is stored and go on tuning, but write nothing.

  // Under MPI: MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, communicator), and the caller's rank.
  std::function<void(double* values, int count)> max_over_ranks;
  int rank = 0;

  // So many steps make one sample, for steps whose cost repeats. With 0 the tuner looks for a period of up to 40.
  int steps_per_sample = 0;
};

// It never throws. With a bad file or store it hands out the defaults, if it has them, and error() says why.
class Tuner {
 public:
  // `sizes` is a list in braces or a container of NamedSize. Those left out keep the problem's default.
  template <class Sizes = std::initializer_list<NamedSize>>
  Tuner(const std::string& problem_file, const Device& device, const Sizes& sizes = {},
        const TunerOptions& options = {})
      : state_(std::make_shared<State>()) {
    std::vector<warpfit_size> views;
    views.reserve(sizes.size());
    for (const NamedSize& size : sizes) views.push_back(size.view());
    state_->max_over_ranks = options.max_over_ranks;
    const warpfit_tuner_options plain{options.db.c_str(),
                                      options.budget,
                                      options.seed,
                                      options.version.c_str(),
                                      options.read_only ? 1 : 0,
                                      options.max_over_ranks ? &State::reduce : nullptr,
                                      state_.get(),
                                      options.rank,
                                      options.steps_per_sample};
    const warpfit_device where{device.name.c_str(), device.arch.c_str(), device.units, device.driver.c_str()};
    state_->handle = warpfit_tuner_open(problem_file.c_str(), where, views.data(), views.size(), &plain);
  }

  Tuner(Tuner&&) noexcept = default;
  Tuner& operator=(Tuner&&) noexcept = default;

  // A candidate; once done(), always the winner. It may outlive the tuner.
  Tuned next() noexcept { return Tuned({state_, warpfit_tuner_next(handle())}); }
  void report(double milliseconds) noexcept { warpfit_tuner_report(handle(), milliseconds); }
  void fail(const std::string& why = "") noexcept { warpfit_tuner_fail(handle(), why.c_str()); }
  void retune() noexcept { warpfit_tuner_retune(handle()); }
  // Safe in a signal handler.
  void stop() const noexcept { warpfit_tuner_stop(handle()); }

  bool done() const noexcept { return warpfit_tuner_done(handle()) != 0; }
  std::string error() const { return warpfit_tuner_error(handle()); }

 private:
  struct State {
    State() = default;
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() { warpfit_tuner_close(handle); }

    static void reduce(double* values, int count, void* self) {
      static_cast<State*>(self)->max_over_ranks(values, count);
    }

    warpfit_tuner* handle = nullptr;
    std::function<void(double*, int)> max_over_ranks;
  };

  warpfit_tuner* handle() const { return state_ ? state_->handle : nullptr; }

  std::shared_ptr<State> state_;
};

}  // namespace runtime_v1
}  // namespace warpfit
