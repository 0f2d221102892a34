#include "tune/live_evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "system/signals.hpp"

namespace warpfit {
namespace {

// Trials keep the order in which they were proposed, unless a compile takes longer than this.
constexpr double overtaking_s = 1.5;

class CompilePause {
 public:
  CompilePause(CompilePool& pool, bool needed) : pool_(needed ? &pool : nullptr) {
    if (pool_ != nullptr) pool_->set_paused(true);
  }
  CompilePause(const CompilePause&) = delete;
  CompilePause& operator=(const CompilePause&) = delete;
  ~CompilePause() {
    if (pool_ != nullptr) pool_->set_paused(false);
  }

 private:
  CompilePool* pool_;
};

std::optional<double> default_ms(const Hints& hints) {
  return hints.of_default ? std::optional(hints.of_default->time_ms) : std::nullopt;
}

Outcome with_compiler_facts(Outcome measured, const Outcome& built) {
  measured.resources = built.resources;
  measured.compile_ms = built.compile_ms;
  measured.variant = built.variant;
  return measured;
}

}  // namespace

LiveEvaluator::LiveEvaluator(const Workload& workload, const Backend& backend, Instance instance,
                             std::vector<DeviceInfo> devices, LiveSettings settings)
    : workload_(workload),
      backend_(backend),
      instance_(std::move(instance)),
      devices_(std::move(devices)),
      settings_(std::move(settings)),
      times_host_(instance_.device.identity.is_cpu || workload.clock() == Clock::host),
      pool_(instance_.device, settings_.compile),
      lanes_(times_host_ ? 1 : devices_.size()) {
  pool_.on_done([this] { wake(); });
}

LiveEvaluator::~LiveEvaluator() { LiveEvaluator::abandon(); }

void LiveEvaluator::wake() {
  const std::scoped_lock lock(mutex_);
  has_news_ = true;
  woken_.notify_all();
}

void LiveEvaluator::await(const std::function<bool()>& done) {
  do {
    std::unique_lock lock(mutex_);
    woken_.wait_for(lock, short_wait, [this] { return has_news_; });
    has_news_ = false;
    lock.unlock();
    throw_if_interrupted();
  } while (!done());
}

Build LiveEvaluator::start_build(const Configuration& config) {
  if (!reference_)
    reference_.emplace(instance_.defaults, Plan{.programs = workload_.reference_programs()}, instance_.device, pool_);
  try {
    return {config, workload_.plan(config), instance_.device, pool_};
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}, with {}", error.what(), config.text(" ")));
  }
}

bool LiveEvaluator::reference_ready() { return reference_ && reference_->ready(); }

DeviceSupervisor& LiveEvaluator::supervisor(std::size_t lane) {
  std::unique_ptr<DeviceSupervisor>& supervisor = lanes_[lane].supervisor;
  if (supervisor) return *supervisor;
  Built reference = reference_.value().finish(backend_, instance_.device);
  if (!reference.outcome.ok()) {
    throw JobError(fmt::format("the reference is built with the default configuration, {}, and that gives {}:\n{}",
                               instance_.defaults.text(" "), to_string(reference.outcome.status),
                               reference.outcome.message));
  }
  OpenMeasurer measurer{instance_, std::move(reference.variant.binaries), settings_.cold};
  measurer.instance.device = devices_[lane];
  supervisor = std::make_unique<DeviceSupervisor>(std::move(measurer), settings_.supervisor);
  return *supervisor;
}

std::vector<std::list<LiveEvaluator::Waiting>::const_iterator> LiveEvaluator::startable() const {
  std::vector<std::list<Waiting>::const_iterator> ready;
  for (auto entry = waiting_.begin(); entry != waiting_.end(); ++entry) {
    if (entry->build.ready()) {
      ready.push_back(entry);
    } else if (entry->age.seconds() < overtaking_s) {
      break;
    }
  }
  return ready;
}

// No further ahead than keeps the compilers and devices busy, since each proposal made early knows less.
std::size_t LiveEvaluator::room() const {
  const auto jobs = static_cast<std::size_t>(settings_.compile.jobs);
  const auto compiling = static_cast<std::size_t>(
      std::ranges::count_if(waiting_, [](const Waiting& entry) { return !entry.build.ready(); }));
  const bool stocked = startable().size() > lanes_.size() && !default_is_out_;
  return compiling < jobs && !stocked && waiting_.size() < 2 * jobs + lanes_.size() ? 1 : 0;
}

void LiveEvaluator::submit(const Configuration& config, const Hints& /*hints*/) {
  waiting_.push_back({start_build(config)});
  default_is_out_ |= config == instance_.defaults;
}

void LiveEvaluator::start(std::size_t lane, Built built, const Hints& hints) {
  std::packaged_task<Trial(std::stop_token)> task([this, &place = supervisor(lane), built,
                                                   goal = SamplingGoal{hints.best_ms, settings_.samples},
                                                   usual_ms = default_ms(hints)](const std::stop_token& stop) {
    const CompilePause pause(pool_, times_host_);
    const Stopwatch clock;
    Outcome outcome = with_compiler_facts(place.trial(built.variant, goal, usual_ms, stop), built.outcome);
    outcome.measure_ms = clock.ms();
    return Trial{built.variant.config, std::move(outcome)};
  });
  lanes_[lane].variant = std::move(built.outcome.variant);
  lanes_[lane].result = task.get_future();
  lanes_[lane].thread = std::jthread([this, task = std::move(task)](const std::stop_token& stop) mutable {
    task(stop);
    wake();
  });
}

std::optional<Trial> LiveEvaluator::collect() {
  for (Lane& lane : lanes_) {
    if (!lane.result.valid() || lane.result.wait_for(std::chrono::seconds(0)) != std::future_status::ready) continue;
    lane.variant.clear();
    return lane.result.get();
  }
  return std::nullopt;
}

// Gives idle devices work. Returns a trial that needs none.
std::optional<Trial> LiveEvaluator::dispatch(const Hints& hints) {
  if (!reference_ready()) return std::nullopt;
  for (const auto& entry : startable()) {
    // The default's time sets the others' timeout.
    if (default_is_out_ && !(entry->build.config() == instance_.defaults)) continue;
    const auto idle = std::ranges::find_if(lanes_, [](const Lane& lane) { return !lane.result.valid(); });
    if (idle == lanes_.end()) break;
    Built built = entry->build.finish(backend_, instance_.device);
    if (built.outcome.ok() && std::ranges::count(lanes_, built.outcome.variant, &Lane::variant) > 0) continue;
    waiting_.erase(entry);
    if (!built.outcome.ok()) return Trial{built.variant.config, built.outcome};
    if (std::optional<Outcome> twin = hints.measured ? hints.measured(built.outcome.variant) : std::nullopt) {
      twin->measure_ms = 0;
      return Trial{built.variant.config, with_compiler_facts(*twin, built.outcome)};
    }
    start(static_cast<std::size_t>(idle - lanes_.begin()), std::move(built), hints);
  }
  return std::nullopt;
}

std::optional<Trial> LiveEvaluator::next(const Hints& hints) {
  std::optional<Trial> trial = collect();
  if (!trial) trial = dispatch(hints);
  if (!trial) await([] { return true; });
  if (trial && trial->config == instance_.defaults) default_is_out_ = false;
  return trial;
}

void LiveEvaluator::abandon() {
  for (Lane& lane : lanes_) lane.thread.request_stop();
  for (Lane& lane : lanes_) {
    lane.thread = {};
    lane.result = {};
    lane.variant.clear();
  }
  if (!reference_ready()) reference_.reset();
  pool_.abandon();
  waiting_.clear();
  default_is_out_ = false;
}

Comparison LiveEvaluator::compare(const std::vector<Configuration>& configs, const ComparisonRules& rules,
                                  const Hints& hints) {
  std::vector<Build> builds;
  builds.reserve(configs.size());
  for (const Configuration& config : configs) builds.push_back(start_build(config));
  const auto all_built = [&] { return reference_ready() && std::ranges::all_of(builds, &Build::ready); };
  if (!all_built()) await(all_built);

  std::vector<Built> built;
  std::vector<Variant> runnable;
  for (const Build& build : builds) {
    built.push_back(build.finish(backend_, instance_.device));
    if (built.back().outcome.ok()) runnable.push_back(built.back().variant);
  }
  Comparison comparison = supervisor(0).compare(runnable, rules, default_ms(hints));
  for (std::size_t i = 0; i < built.size(); ++i) {
    const Outcome& known = built[i].outcome;
    if (!known.ok())
      comparison.variants.insert(comparison.variants.begin() + static_cast<std::ptrdiff_t>(i), {.outcome = known});
    comparison.variants[i].outcome = with_compiler_facts(comparison.variants[i].outcome, known);
  }
  return comparison;
}

}  // namespace warpfit
