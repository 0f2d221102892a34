#include "online/leader.hpp"

#include <filesystem>
#include <iterator>
#include <sstream>

#include "system/hash.hpp"
#include "workload/instance.hpp"

namespace warpfit::online {
namespace {

Job job_of(const Instance& instance, const LeaderOptions& options) {
  const Problem& problem = instance.problem;
  const NamedValues constants = constants_of(instance);
  Job job{.context = {.problem = problem.name,
                      .fingerprint = Hasher().add(online_timing).add(options.version).hex(),
                      .device = instance.device.identity,
                      .driver = instance.device.driver,
                      .compiler = "program",
                      .size = instance.size,
                      .timing = std::string(online_timing)},
          .space = Space(preferred_space(instance, problem.space), constants),
          .whole_space = Space(problem.space, constants),
          .defaults = instance.defaults,
          .starts = {instance.defaults},
          .metrics = {problem.metrics, constants},
          .device_facts = instance.device.facts(),
          .settings = {.seed = options.seed, .budget = options.budget, .is_online = true}};
  for (Configuration& start : starts_of(instance)) job.starts.push_back(std::move(start));
  return job;
}

std::string text_of_point(const Point& point) {
  std::string text;
  for (const std::uint32_t index : point) text += std::to_string(index) + " ";
  return text;
}

std::optional<Configuration> configuration_at(const Space& space, const std::string& point_text) {
  std::istringstream indices(point_text);
  const Point point(std::istream_iterator<std::uint32_t>(indices), {});
  if (point.size() != space.parameters().size()) return std::nullopt;
  for (std::size_t i = 0; i < point.size(); ++i) {
    if (point[i] >= space.parameters()[i].values.size()) return std::nullopt;
  }
  return space.configuration(point);
}

}  // namespace

std::string hash_of_values(const std::vector<Parameter>& parameters) {
  Hasher hasher;
  for (const Parameter& parameter : parameters) {
    hasher.add(parameter.name).add(std::to_string(parameter.values.size()));
    for (const Value& value : parameter.values) hasher.add(value.text());
  }
  return hasher.hex();
}

// The program may change its working folder later, so the store's path is made absolute.
Leader::Leader(const Instance& instance, const LeaderOptions& options)
    : job_(job_of(instance, options)),
      results_(std::filesystem::absolute(options.db), options.read_only,
               record_of(instance.problem, job_.context, instance.problem.size),
               instance.problem.size.with(instance.problem.cpu_size), job_.context) {
  if (!options.read_only) {
    const Context& context = job_.context;
    Hasher search;
    for (const std::string& part : {context.problem, context.fingerprint, context.device.name, context.size.key(),
                                    hash_of_values(job_.space.parameters())}) {
      search.add(part);
    }
    marker_.emplace(std::filesystem::absolute(options.db), search.hex());
    record_deaths();
  }
  schedule_.emplace(job_, results_);
  if (results_.is_unwritable() && !is_done()) throw InputError(results_.error());
}

// A program that leaves in mid-step through exit() or a return may just have finished, so that counts as a first death
// of two. One that leaves through an exception has died.
Leader::~Leader() {
  if (in_candidates_step_) {
    mark_step(std::uncaught_exceptions() == exceptions_at_start_);
  } else if (marker_) {
    marker_->end_step();
  }
  results_.write();
}

void Leader::record_deaths() {
  for (const std::string& key : marker_->deaths()) {
    const std::optional<Configuration> config = configuration_at(job_.whole_space, key);
    if (!config) continue;
    const Trial trial{*config, Outcome::failure(Status::crash, "the program died during a step with it")};
    results_.store().put_trial(job_.context, trial);
    results_.save(trial);
  }
  if (!results_.has_unwritten()) marker_->forget_deaths();
}

std::string Leader::error() const {
  return is_done() && !has_winner() ? "every configuration that was tried has failed" : results_.error();
}

// The default is what the program would run untuned, so a death there is the program's own.
void Leader::mark_step(bool has_worked) {
  if (marker_ && schedule_->config() != job_.defaults) marker_->begin_step(text_of_point(point()), has_worked);
}

void Leader::begin_step() {
  if (is_done()) return;
  in_candidates_step_ = schedule_->is_candidate();
  mark_step(!in_candidates_step_);
}

void Leader::end_step() {
  in_candidates_step_ = false;
  if (marker_) marker_->end_step();
  if (results_.has_unwritten()) results_.write_if_due();
}

void Leader::report(double ms) {
  end_step();
  schedule_->report(ms);
}

void Leader::fail(const std::string& why) {
  end_step();
  schedule_->fail(Outcome::failure(Status::wrong_result, "the program rejected it" + (why.empty() ? "" : ": " + why)));
}

void Leader::disarm() const {
  if (marker_) marker_->disarm();
}

}  // namespace warpfit::online
