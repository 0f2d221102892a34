#include "tune/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

namespace warpfit {
namespace {

// Short enough that a signal or a time limit seems to act at once.
constexpr std::chrono::milliseconds longest_wait_for_news{100};

template <class Result>
bool has_arrived(const std::future<Result>& result) {
  return result.valid() && result.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

Outcome with_compiler_facts(Outcome measured, const Outcome& built) {
  measured.resources = built.resources;
  measured.compile_ms += built.compile_ms;
  measured.variant = built.variant;
  return measured;
}

bool could_be_the_machine(Status status) {
  return status == Status::crash || status == Status::timeout || status == Status::wrong_result;
}

}  // namespace

Scheduler::Scheduler(std::unique_ptr<TrialRunner> runner, SchedulerSettings settings)
    : settings_(std::move(settings)),
      runner_(std::move(runner)),
      capacity_(runner_->capacity()),
      lanes_(capacity_.lanes) {
  runner_->on_ready([this] { wake(); });
}

Scheduler::~Scheduler() { Scheduler::abandon(); }

void Scheduler::wake() {
  const std::scoped_lock lock(mutex_);
  has_news_ = true;
  woken_.notify_all();
}

void Scheduler::wait_for_news() {
  std::unique_lock lock(mutex_);
  woken_.wait_for(lock, longest_wait_for_news, [this] { return has_news_; });
  has_news_ = false;
}

template <class Result>
std::jthread Scheduler::run_in_background(std::future<Result>& result,
                                          std::function<Result(const std::stop_token&)> work) {
  std::packaged_task<Result(const std::stop_token&)> task(std::move(work));
  result = task.get_future();
  return std::jthread([this, task = std::move(task)](const std::stop_token& stop) mutable {
    task(stop);
    wake();
  });
}

std::vector<std::list<Scheduler::Waiting>::const_iterator> Scheduler::startable() const {
  std::vector<std::list<Waiting>::const_iterator> ready;
  for (auto entry = waiting_.begin(); entry != waiting_.end(); ++entry) {
    if (entry->variant.is_ready()) {
      ready.push_back(entry);
    } else if (entry->age.seconds() < settings_.overtaking_s) {
      break;
    }
  }
  std::ranges::stable_partition(ready, [this](const auto& entry) { return entry->build_key == last_build_key_; });
  return ready;
}

std::size_t Scheduler::room() const {
  const auto compiling = std::ranges::count_if(waiting_, [](const Waiting& one) { return !one.variant.is_ready(); });
  const auto running = std::ranges::count_if(lanes_, [](const Lane& lane) { return lane.result.valid(); });
  const bool has_enough_ready = startable().size() >= capacity_.ready && !default_is_out_;
  const bool is_full = std::cmp_greater_equal(compiling, capacity_.compiling) ||
                       std::cmp_greater_equal(std::ssize(waiting_) + running, capacity_.in_all);
  // One at a time, since the caller asks again after each submit().
  return has_enough_ready || is_full ? 0 : 1;
}

void Scheduler::submit(const Configuration& config, const Hints& hints) {
  if (hints.of_default && !known_good_ && !stored_default_) stored_default_ = runner_->prepare(settings_.defaults);
  waiting_.push_back({.variant = runner_->prepare(config), .build_key = runner_->build_key(config)});
  default_is_out_ |= config == settings_.defaults;
}

void Scheduler::check_machine(std::size_t lane, const Variant& known_good, const RunContext& context) {
  Outcome again;
  try {
    again = runner_->measure(lane, known_good, {.samples = 1}, context);
  } catch (const JobError& error) {
    again = Outcome::failure(Status::crash, error.what());
  }
  // A batch system's SIGTERM also ends the program under test.
  if (again.ok() || settings_.stop.asked_to_finish()) return;
  throw JobError(
      fmt::format("{} worked before and now fails too, so no configuration is recorded as failed. The same command "
                  "resumes once the device or the program works again: {}",
                  known_good.config.text(" "), again.message));
}

void Scheduler::start(std::size_t lane, Built built, const Hints& hints) {
  if (!known_good_ && stored_default_ && stored_default_->is_ready()) {
    if (Built usual = stored_default_->take(); usual.outcome.ok()) known_good_ = std::move(usual.variant);
  }
  SamplingGoal goal = hints.goal;
  goal.samples = settings_.samples;
  lanes_[lane].built = std::move(built);
  lanes_[lane].thread = run_in_background<Outcome>(
      lanes_[lane].result,
      [this, lane, goal, of_default = hints.of_default, known_good = known_good_](const std::stop_token& stop) {
        const RunContext context{.of_default = of_default, .stop = stop};
        Outcome outcome = runner_->measure(lane, lanes_[lane].built.variant, goal, context);
        if (known_good && could_be_the_machine(outcome.status) && !stop.stop_requested())
          check_machine(lane, *known_good, context);
        return outcome;
      });
}

std::optional<Trial> Scheduler::collect() {
  const auto lane = std::ranges::find_if(lanes_, [](const Lane& one) { return has_arrived(one.result); });
  if (lane == lanes_.end()) return std::nullopt;
  const Built built = std::exchange(lane->built, {});
  const Configuration& config = built.variant.config;
  Trial trial{config, with_compiler_facts(lane->result.get(), built.outcome)};
  // The first that was right is usually the default, which is the likeliest to be free of races. A later one takes its
  // place only if it saves a build.
  if (trial.outcome.ok() && (!known_good_ || runner_->build_key(known_good_->config) != runner_->build_key(config)))
    known_good_ = built.variant;
  return trial;
}

// Gives idle lanes work. Returns a trial that needs none.
std::optional<Trial> Scheduler::dispatch(const Hints& hints) {
  for (const auto& entry : startable()) {
    // The default's time sets the others' timeout.
    if (default_is_out_ && !(entry->variant.config == settings_.defaults)) continue;
    const auto idle = std::ranges::find_if(lanes_, [](const Lane& lane) { return !lane.result.valid(); });
    if (idle == lanes_.end()) break;
    Built built = entry->variant.take();
    const std::string& hash = built.outcome.variant;
    const auto measures_twin = [&hash](const Lane& lane) { return lane.built.outcome.variant == hash; };
    if (!hash.empty() && std::ranges::any_of(lanes_, measures_twin)) continue;
    last_build_key_ = entry->build_key;
    waiting_.erase(entry);
    if (!built.outcome.ok()) return Trial{built.variant.config, built.outcome};
    if (std::optional<Outcome> twin = hints.measured && !hash.empty() ? hints.measured(hash) : std::nullopt) {
      twin->compile_ms = twin->measure_ms = 0;
      return Trial{built.variant.config, with_compiler_facts(*twin, built.outcome)};
    }
    start(static_cast<std::size_t>(idle - lanes_.begin()), std::move(built), hints);
  }
  return std::nullopt;
}

std::optional<Trial> Scheduler::next(const Hints& hints) {
  std::optional<Trial> trial = collect();
  if (!trial) trial = dispatch(hints);
  if (!trial) wait_for_news();
  if (trial && trial->config == settings_.defaults) default_is_out_ = false;
  return trial;
}

void Scheduler::abandon() {
  for (Lane& lane : lanes_) lane.thread.request_stop();
  for (Lane& lane : lanes_) {
    lane.thread = {};
    lane = {};
  }
  runner_->drop_pending();
  waiting_.clear();
  stored_default_.reset();
  default_is_out_ = false;
}

Comparison Scheduler::compare(const std::vector<Configuration>& configs, const ComparisonRules& rules,
                              const Hints& hints, const StopToken& stop) {
  const auto wait_until = [&](const std::function<bool()>& done) {
    for (; !done(); wait_for_news()) stop.throw_if_interrupted();
  };
  std::vector<PendingVariant> pending(configs.size());
  std::ranges::transform(configs, pending.begin(), [this](const auto& config) { return runner_->prepare(config); });
  std::vector<Outcome> built;
  std::vector<Variant> runnable;
  for (const PendingVariant& variant : pending) {
    wait_until(variant.is_ready);
    Built one = variant.take();
    if (built.emplace_back(std::move(one.outcome)).ok()) runnable.push_back(std::move(one.variant));
  }

  std::future<Comparison> result;
  const std::jthread thread = run_in_background<Comparison>(result, [&](const std::stop_token& abandoned) {
    return runner_->compare(runnable, rules, {.of_default = hints.of_default, .stop = abandoned});
  });
  wait_until([&result] { return has_arrived(result); });
  // The signal that asks to stop may also have ended the program that was being measured.
  stop.throw_if_interrupted();

  Comparison comparison = result.get();
  for (std::size_t i = 0; i < built.size(); ++i) {
    const auto place = comparison.variants.begin() + static_cast<std::ptrdiff_t>(i);
    if (built[i].ok()) {
      place->outcome = with_compiler_facts(place->outcome, built[i]);
    } else {
      comparison.variants.insert(place, {.outcome = built[i]});
    }
  }
  return comparison;
}

}  // namespace warpfit
