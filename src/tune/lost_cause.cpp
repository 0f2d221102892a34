#include "tune/lost_cause.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warpfit {
namespace {

// Where half of a space works, so many failures in a row happen to one search in 256.
constexpr std::int64_t suspicious_failures = 8;
// The next value on either side.
constexpr std::size_t neighbours_per_parameter = 2;

// Many kernels need a power of two, or a multiple of something, which the next values in a range are not.
bool is_half_or_double(const Value& value, const Value& usual) {
  if (!value.is_int() || !usual.is_int()) return false;
  return 2 * value.as_double() == usual.as_double() || value.as_double() == 2 * usual.as_double();
}

std::vector<Point> nearest_neighbours(const Space& space, const Point& centre) {
  const std::vector<Point> all = space.neighbours(centre);
  std::vector<Point> nearest;
  for (std::size_t axis = 0; axis < centre.size(); ++axis) {
    const std::vector<Value>& values = space.parameters()[axis].values;
    const Value& usual = values[centre[axis]];
    std::vector<Point> along;
    std::ranges::copy_if(all, std::back_inserter(along),
                         [&](const Point& point) { return point[axis] != centre[axis]; });
    std::ranges::stable_sort(along, {}, [&](const Point& point) { return dissimilarity(values[point[axis]], usual); });
    for (std::size_t place = 0; place < along.size(); ++place) {
      const bool is_next = place < neighbours_per_parameter;
      if (is_next || is_half_or_double(values[along[place][axis]], usual)) nearest.push_back(along[place]);
    }
  }
  return nearest;
}

const char* likely_cause(Status status) {
  switch (status) {
    case Status::compile_error:
      return "the source builds only with the default's values, as when it defines a parameter itself or asserts its "
             "value";
    case Status::crash:
      return "an array, a buffer or the shared memory is sized for the default's values";
    case Status::timeout:
      return "a loop or a barrier ends only with the default's values, or --timeout is too short";
    default:
      return "the grid, the shared memory or the code assumes the default's values. If the differences are small, the "
             "tolerance may be too tight for another order of summing";
  }
}

}  // namespace

LostCauseWatch::LostCauseWatch(const Job& job, const TrialLog& log)
    : job_(job), log_(log), default_point_(job.defaults ? job.space.nearest(*job.defaults) : std::nullopt) {
  // A recording's trials cost nothing, and a shard holds too few of the default's neighbours.
  const bool can_judge = job.context.origin == Origin::measured && default_point_ && job.settings.shard.count == 1;
  if (!can_judge || job.settings.keep_going) state_ = State::has_hope;
}

// A configuration that builds to the default's own code does not count.
bool LostCauseWatch::does_another_variant_work() const {
  const auto any_rank = [](const LoggedTrial& /*trial*/) { return Cost(0); };
  return !log_.leaders(1, job_.defaults, any_rank).empty();
}

void LostCauseWatch::note(const Trial& trial, Search& search) {
  if (state_ == State::has_hope || state_ == State::lost) return;
  const Status status = trial.outcome.status;
  // A launch over a limit is refused at no cost, and says nothing of the code.
  const bool is_telling_failure = status != Status::ok && status != Status::too_large && trial.config != job_.defaults;
  if (is_telling_failure) {
    if (!first_failure_) first_failure_ = trial;
    ++failures_;
  }
  const bool fails_another_way = is_telling_failure && status != first_failure_.value().outcome.status;
  if (fails_another_way || does_another_variant_work()) {
    state_ = State::has_hope;
    return;
  }

  if (state_ == State::counting && failures_ >= suspicious_failures) try_neighbours(search);
  awaited_.erase(job_.space.find(trial.config).value());
  if (state_ == State::trying_neighbours && awaited_.empty()) state_ = State::lost;
}

void LostCauseWatch::try_neighbours(Search& search) {
  state_ = State::trying_neighbours;
  for (const Point& point : nearest_neighbours(job_.space, default_point_.value())) {
    if (log_.contains(point)) continue;
    awaited_.insert(point);
    search.try_next(point);
  }
}

std::string LostCauseWatch::explanation() const {
  const auto& [config, outcome] = first_failure_.value();
  const std::string first_line = outcome.message.substr(0, outcome.message.find('\n'));
  const std::string what = fmt::format(
      "the search stopped early, because all {} other variants that were tried gave {}, even those nearest to the "
      "default. With {}: {}",
      failures_, to_string(outcome.status), config.text(" "), first_line);
  const std::string why = log_.best() != nullptr
                              ? fmt::format("The likely cause is that {}.", likely_cause(outcome.status))
                              : "The default does not work either, so the likely cause lies outside the parameters.";
  return fmt::format("{}\n{} --keep-going searches on.", what, why);
}

}  // namespace warpfit
