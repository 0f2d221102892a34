#include "online/rank_tuner.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/host.hpp"
#include "core/text.hpp"
#include "problem_file/problem_file.hpp"
#include "runtime/request.hpp"
#include "system/process.hpp"
#include "workload/instance.hpp"

namespace warpfit::online {
namespace {

// A program says little of its device, so the limits that constraints may use are those that every GPU has.
DeviceInfo info_of(const warpfit_device& device) {
  DeviceInfo info{.identity = {runtime::text_of(device.name), runtime::text_of(device.arch), std::max(device.units, 0)},
                  .driver = runtime::text_of(device.driver)};
  DeviceIdentity& identity = info.identity;
  if (lower_case(identity.name) == "cpu") identity = {processor_name(), "cpu", identity.units};
  if (identity.name.empty()) identity.name = identity.arch.empty() ? "unnamed device" : identity.arch;
  identity.is_cpu = identity.arch == "cpu";
  if (identity.is_cpu && info.driver.empty()) identity.backend = "cpu";
  if (info.driver.starts_with("CUDA")) identity.backend = "cuda";
  if (info.driver.starts_with("HIP")) identity.backend = "hip";
  if (identity.arch.starts_with("gfx9")) info.warp_size = 64;
  return info;
}

Instance instance_of(Problem problem, const warpfit_device& device, std::span<const warpfit_size> sizes) {
  Size size;
  for (const warpfit_size& entry : sizes) size.set(runtime::text_of(entry.name), runtime::value_of(entry));
  if (problem.size.empty()) problem.size = size;
  return make_instance(problem, info_of(device), size);
}

LeaderOptions leader_options(const warpfit_tuner_options& options) {
  const std::string db = runtime::text_of(options.db);
  return {.db = db.empty() ? environment_variable("WARPFIT_DB").value_or("warpfit.db") : db,
          .budget = options.budget > 0 ? std::optional(options.budget) : std::nullopt,
          .seed = options.seed,
          .version = runtime::text_of(options.version),
          .read_only = options.read_only != 0};
}

}  // namespace

RankTuner::RankTuner(const char* file, const warpfit_device& device, std::span<const warpfit_size> sizes,
                     const warpfit_tuner_options& options)
    : options_(options) {
  guarded([&] {
    const Problem problem = read_problem_file(runtime::text_of(file));
    parameters_ = problem.space.parameters;
    use_defaults(problem.space.defaults());
    const Instance instance = instance_of(problem, device, sizes);
    use_defaults(instance.defaults);
    if (!is_shared() || options.rank == 0) leader_.emplace(instance, leader_options(options));
  });
  if (ranks_agree()) {
    share_decision();
  } else {
    leader_.reset();
    if (error_.empty()) error_ = "the ranks did not all read the same problem file, or none is rank 0";
  }
}

const warpfit_tuned* RankTuner::next() {
  if (!in_step_ && !done_ && leader_) guarded([this] { leader_->begin_step(); });
  in_step_ = true;
  return current_;
}

void RankTuner::report(double ms) {
  if (!std::exchange(in_step_, false)) return;
  if (!done_) {
    end_step(std::isfinite(ms) && ms > 0 ? ms : 0, nullptr);
  } else if (leader_) {
    leader_->end_step();
  }
}

void RankTuner::fail(const char* why) {
  in_step_ = false;
  if (!done_ || (leader_ && !is_shared())) {
    end_step(0, why);
  } else if (leader_ && leader_->has_winner()) {
    // The other ranks are no longer listening, so the winner stays in use until the next job.
    guarded([&] { leader_->fail(why); });
  }
}

void RankTuner::stop() const {
  if (leader_) leader_->disarm();
}

const char* RankTuner::error() const {
  if (leader_ && !is_broken_) error_ = leader_->error();
  return error_.c_str();
}

void RankTuner::reduce(std::span<double> values) const {
  if (is_shared()) options_.max_over_ranks(values.data(), static_cast<int>(values.size()), options_.context);
}

// After an error the tuner is done, and hands out the defaults.
void RankTuner::guarded(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    error_ = error.what();
    is_broken_ = true;
  }
}

// Later exchanges have one value for each parameter, and would hang or mislead if the ranks' files differed.
bool RankTuner::ranks_agree() const {
  if (!is_shared()) return true;
  const double hash = std::stoi(hash_of_values(parameters_).substr(0, 7), nullptr, 16);
  std::array<double, 3> values = {hash, -hash, options_.rank == 0 ? 1.0 : 0.0};
  reduce(values);
  return values[0] == -values[1] && values[2] == 1;
}

void RankTuner::end_step(double ms, const char* why_it_failed) {
  std::array<double, 2> outcome = {ms, why_it_failed != nullptr ? 1.0 : 0.0};
  reduce(outcome);
  if (leader_ && !is_broken_) {
    guarded([&] {
      if (outcome[1] > 0) {
        leader_->fail(why_it_failed != nullptr ? why_it_failed : "another rank's step failed");
      } else if (outcome[0] > 0) {
        leader_->report(outcome[0]);
      } else {
        leader_->end_step();
      }
    });
  }
  share_decision();
}

// The other ranks give zeros, so the maximum is rank 0's decision: a point, and then how the search stands.
void RankTuner::share_decision() {
  enum Standing : std::uint8_t { searching, tuned, given_up };
  if (current_ == nullptr) return;
  std::vector<double> decision(parameters_.size() + 1);
  if (!is_shared() || options_.rank == 0) {
    Point point = default_point_;
    if (leader_ && !is_broken_) guarded([&] { point = leader_->point(); });
    std::ranges::copy(point, decision.begin());
    const bool goes_on = leader_ && !is_broken_;
    decision.back() = goes_on && !leader_->is_done() ? searching : goes_on && leader_->has_winner() ? tuned : given_up;
  }
  reduce(decision);
  done_ = decision.back() != static_cast<double>(searching);
  const bool is_winner = decision.back() == static_cast<double>(tuned);
  if (done_ && !is_winner && !leader_ && error_.empty()) error_ = "rank 0 could not tune; its error() says why";
  use(Point(decision.begin(), decision.end() - 1), is_winner);
}

void RankTuner::use_defaults(const Configuration& defaults) {
  default_point_.clear();
  for (const Parameter& parameter : parameters_) {
    const auto value = std::ranges::find(parameter.values, defaults.at(parameter.name));
    default_point_.push_back(static_cast<std::uint32_t>(value - parameter.values.begin()));
  }
  use(default_point_, false);
}

void RankTuner::use(const Point& point, bool is_winner) {
  warpfit_tuned& tuned = handed_out_[{point, is_winner}];
  tuned.match = is_winner ? WARPFIT_MATCH_EXACT : WARPFIT_MATCH_DEFAULT;
  for (std::size_t i = tuned.parameters.size(); i < point.size(); ++i) {
    const Value& value = parameters_[i].values.at(point[i]);
    tuned.parameters.push_back({parameters_[i].name, value, value.text()});
  }
  current_ = &tuned;
}

}  // namespace warpfit::online
