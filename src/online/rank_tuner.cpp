#include "online/rank_tuner.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/host.hpp"
#include "core/text.hpp"
#include "online/common_space.hpp"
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
          .read_only = options.read_only != 0,
          .steps_per_sample = options.steps_per_sample > 0 ? std::optional(options.steps_per_sample) : std::nullopt};
}

}  // namespace

RankTuner::RankTuner(const char* file, const warpfit_device& device, std::span<const warpfit_size> sizes,
                     const warpfit_tuner_options& options)
    : ranks_(options) {
  std::optional<Instance> instance;
  std::string own_constraints;
  guarded([&] {
    const Problem problem = read_problem_file(runtime::text_of(file));
    parameters_ = problem.space.parameters;
    use_defaults(problem.space.defaults());
    instance = instance_of(problem, device, sizes);
    use_defaults(instance->defaults);
    own_constraints = own_constraints_text(*instance);
  });
  if (!ranks_agree()) {
    if (error_.empty()) error_ = "the ranks did not all read the same problem file, or none is rank 0";
    return;
  }
  if (ranks_.any(is_broken_)) {
    if (error_.empty()) error_ = "another rank could not open its tuner; its error() says why";
    return;
  }
  const std::vector<std::string> constraints = ranks_.distinct(own_constraints);
  if (ranks_.is_first()) {
    guarded([&] {
      const Instance common = valid_on_all_ranks(instance.value(), constraints);
      leader_.emplace(instance->problem, common, leader_options(options));
    });
  }
  has_opened_ = true;
  share_decision();
}

const warpfit_tuned* RankTuner::next() {
  // Once it is done, a program need not report its steps.
  const bool begins_a_step = step_ != Step::running || done_;
  if (begins_a_step && leader_ && !is_broken_) guarded([this] { leader_->begin_step(); });
  step_ = Step::running;
  return current_;
}

void RankTuner::report(double ms) {
  if (step_ != Step::running) return;
  step_ = Step::reported;
  const double usable_ms = std::isfinite(ms) && ms > 0 ? ms : 0;
  if (done_) {
    tell_leader(usable_ms, nullptr);
  } else {
    end_step(usable_ms, nullptr);
  }
}

void RankTuner::fail(const char* why) {
  if (std::exchange(step_, Step::none) == Step::none || !has_opened_) return;
  if (done_ && ranks_.are_several()) {
    // The other ranks are no longer listening, so the winner stays in use until the next job.
    tell_leader(0, why);
  } else {
    end_step(0, why);
  }
}

void RankTuner::retune() {
  if (!has_opened_) return;
  step_ = Step::none;
  if (leader_ && !is_broken_) guarded([this] { leader_->retune(); });
  share_decision();
}

void RankTuner::stop() const {
  if (leader_) leader_->disarm();
}

const char* RankTuner::error() const {
  if (leader_ && !is_broken_) error_ = leader_->error();
  return error_.c_str();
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
  if (!ranks_.are_several()) return true;
  const double hash = std::stoi(hash_of_values(parameters_).substr(0, 7), nullptr, 16);
  std::array<double, 3> values = {hash, -hash, ranks_.is_first() ? 1.0 : 0.0};
  ranks_.take_max(values);
  return values[0] == -values[1] && values[2] == 1;
}

void RankTuner::tell_leader(double ms, const char* why_it_failed) {
  if (!leader_ || is_broken_) return;
  guarded([&] {
    if (why_it_failed != nullptr) {
      leader_->fail(why_it_failed);
    } else {
      leader_->report(ms > 0 ? std::optional(ms) : std::nullopt);
    }
  });
}

void RankTuner::end_step(double ms, const char* why_it_failed) {
  std::array<double, 2> outcome = {ms, why_it_failed != nullptr ? 1.0 : 0.0};
  ranks_.take_max(outcome);
  const auto [slowest_ms, any_failed] = outcome;
  if (any_failed > 0 && why_it_failed == nullptr) why_it_failed = "another rank's step failed";
  tell_leader(slowest_ms, why_it_failed);
  share_decision();
}

// The other ranks give zeros, so the maximum is rank 0's decision: a point, and then how the search stands.
void RankTuner::share_decision() {
  std::vector<double> decision(parameters_.size() + 1);
  if (ranks_.is_first()) {
    Standing standing = Standing::broken;
    if (leader_ && !is_broken_) {
      guarded([&] {
        std::ranges::copy(leader_->point(), decision.begin());
        standing = leader_->standing();
      });
    }
    decision.back() = static_cast<double>(standing);
  }
  ranks_.take_max(decision);

  const auto standing = static_cast<Standing>(static_cast<int>(decision.back()));
  done_ = standing != Standing::searching;
  if (done_ && leader_ && ranks_.are_several()) leader_->hold_configuration();
  if (!ranks_.is_first()) {
    const bool has_failed = standing == Standing::given_up || standing == Standing::broken;
    error_ = has_failed ? "rank 0 could not tune; its error() says why" : "";
  }
  const Point shared(decision.begin(), decision.end() - 1);
  use(standing == Standing::broken ? default_point_ : shared, standing == Standing::tuned);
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
