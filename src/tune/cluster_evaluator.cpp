#include "tune/cluster_evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>
#include <thread>

#include "core/text.hpp"
#include "system/stopwatch.hpp"

namespace warpfit {
namespace {

struct Received {
  int rank = 0;
  Message message;
};

void post(ClusterLink& link, int rank, const Message& message) { link.send({rank, encode_message(message)}); }

// MPI's own waits spin, which would take a core from the compilers or from a timed run.
std::optional<Received> await_message(ClusterLink& link, const StopToken& stop, double seconds) {
  // The pause grows with the wait, so it adds at most a tenth to it.
  constexpr double shortest_pause_s = 1e-4;
  constexpr double longest_pause_s = 1e-2;
  const Stopwatch clock;
  for (;;) {
    if (const std::optional<Envelope> envelope = link.receive())
      return Received{envelope->rank, decode_message(envelope->bytes)};
    stop.throw_if_interrupted();
    if (clock.seconds() >= seconds) return std::nullopt;
    std::this_thread::sleep_for(
        std::chrono::duration<double>(std::clamp(clock.seconds() / 10, shortest_pause_s, longest_pause_s)));
  }
}

Received await_message(ClusterLink& link, const StopToken& stop) {
  return await_message(link, stop, std::numeric_limits<double>::infinity()).value();
}

class Rank {
 public:
  Rank(ClusterLink& link, const std::function<OpenedTask(std::size_t)>& open, const StopToken& stop)
      : link_(link), open_(open), stop_(stop) {
    hints_.measured = [this](const std::string& variant) {
      const auto twin = measured_.find(variant);
      return twin == measured_.end() ? std::nullopt : std::optional(twin->second);
    };
  }

  void serve() {
    for (;;) {
      const std::optional<Received> received = await_message(link_, stop_, in_hand_ > 0 ? 0 : 1);
      const auto* stop = received ? std::get_if<RemoteStop>(&received->message) : nullptr;
      if (stop != nullptr && stop->last) return;
      try {
        if (received) {
          obey(received->message);
        } else if (in_hand_ > 0) {
          work();
        }
      } catch (const Interrupted&) {
        throw;
      } catch (const std::exception&) {
        evaluator_ = nullptr;
        in_hand_ = 0;
        post(link_, 0, current_remote_error());
      }
    }
  }

 private:
  void obey(const Message& message) {
    if (const auto* task = std::get_if<RemoteOpen>(&message)) {
      measured_.clear();
      const OpenedTask opened = open_(task->task);
      evaluator_ = opened.evaluator;
      post(link_, 0, opened.device);
    } else if (std::holds_alternative<RemoteStop>(message)) {
      if (evaluator_ != nullptr) evaluator_->abandon();
      in_hand_ = 0;
      post(link_, 0, message);
    } else if (evaluator_ == nullptr) {
      return;  // Sent before rank 0 heard that this rank had failed.
    } else if (const auto* job = std::get_if<RemoteJob>(&message)) {
      hints_.goal = job->goal;
      hints_.of_default = job->of_default;
      evaluator_->submit(job->config, hints_);
      ++in_hand_;
    } else if (const auto* comparison = std::get_if<RemoteComparison>(&message)) {
      hints_.of_default = comparison->of_default;
      post(link_, 0, evaluator_->compare(comparison->configs, comparison->rules, hints_, stop_));
    }
  }

  void work() {
    const std::optional<Trial> trial = evaluator_->next(hints_);
    if (!trial) return;
    --in_hand_;
    if (!trial->outcome.variant.empty()) measured_.emplace(trial->outcome.variant, trial->outcome);
    // The scheduler's signal may have ended the compiler here before it has reached rank 0.
    if (trial->outcome.ok() || !stop_.asked_to_finish()) post(link_, 0, *trial);
  }

  ClusterLink& link_;
  const std::function<OpenedTask(std::size_t)>& open_;
  StopToken stop_;
  Evaluator* evaluator_ = nullptr;
  std::size_t in_hand_ = 0;
  Hints hints_;
  std::map<std::string, Outcome> measured_;
};

}  // namespace

void serve_rank(ClusterLink& link, const std::function<OpenedTask(std::size_t)>& open, const StopToken& stop) {
  Rank(link, open, stop).serve();
}

void dismiss_ranks(ClusterLink& link) {
  for (int rank = 1; rank < link.size(); ++rank) post(link, rank, RemoteStop{true});
}

std::vector<RankGroup> open_ranks(ClusterLink& link, std::size_t task, const Environment& environment) {
  // The echo of a stop marks the end of whatever an earlier task left on its way.
  for (int rank = 1; rank < link.size(); ++rank) {
    post(link, rank, RemoteStop{});
    post(link, rank, RemoteOpen{task});
  }
  std::set<int> stopped;
  std::map<int, Message> answers;
  while (std::ssize(answers) < link.size() - 1) {
    Received received = await_message(link, environment.stop());
    if (std::holds_alternative<RemoteStop>(received.message)) {
      stopped.insert(received.rank);
    } else if (stopped.contains(received.rank)) {
      answers.emplace(received.rank, std::move(received.message));
    }
  }

  const auto has_failed = [](const auto& answer) { return std::holds_alternative<RemoteError>(answer.second); };
  if (std::ranges::all_of(answers, has_failed)) throw_remote_error(std::get<RemoteError>(answers.begin()->second));
  std::vector<RankGroup> groups;
  std::map<std::string, int> first_rank_at;
  for (const auto& [rank, answer] : answers) {
    if (const auto* error = std::get_if<RemoteError>(&answer)) {
      environment.notice(fmt::format("rank {} is left out: {}", rank, error->message));
      continue;
    }
    const auto& device = std::get<RemoteDevice>(answer);
    if (const auto [first, is_new] = first_rank_at.emplace(device.place, rank); !is_new && !device.place.empty()) {
      environment.notice(
          fmt::format("warning: ranks {} and {} share the device {} on {}, so they slow each other down; "
                      "start one measuring rank for each device",
                      first->second, rank, device.device.label(), split(device.place, '/').front()));
    }
    const auto group = std::ranges::find_if(
        groups, [&device](const RankGroup& other) { return other.device.context == device.context; });
    (group != groups.end() ? *group : groups.emplace_back(RankGroup{device})).ranks.push_back(rank);
  }
  return groups;
}

ClusterEvaluator::ClusterEvaluator(ClusterLink& link, const RankGroup& group, Environment environment)
    : link_(link), depth_(group.device.depth), environment_(std::move(environment)) {
  for (const int rank : group.ranks) in_hand_[rank];
}

std::size_t ClusterEvaluator::room() const {
  // One at a time, so that the first rank need not wait for the last one's proposal.
  return std::ranges::any_of(in_hand_, [this](const auto& rank) { return rank.second.size() < depth_; }) ? 1 : 0;
}

void ClusterEvaluator::submit(const Configuration& config, const Hints& hints) {
  auto& [rank, jobs] = *std::ranges::min_element(in_hand_, {}, [](const auto& other) { return other.second.size(); });
  jobs.push_back(config);
  post(link_, rank, RemoteJob{config, hints.goal, hints.of_default});
}

void ClusterEvaluator::drop(int rank, const RemoteError& error, const Hints& hints) {
  const auto dropped = in_hand_.extract(rank);
  if (dropped.empty()) return;
  if (error.bad_input || in_hand_.empty()) throw_remote_error(error);
  environment_.notice(fmt::format("rank {} is left out from here on: {}", rank, error.message));
  for (const Configuration& config : dropped.mapped()) submit(config, hints);
}

std::optional<Trial> ClusterEvaluator::next(const Hints& hints) {
  std::optional<Received> received = await_message(link_, environment_.stop(), 0.1);
  if (!received || !in_hand_.contains(received->rank)) return std::nullopt;
  if (const auto* error = std::get_if<RemoteError>(&received->message)) {
    drop(received->rank, *error, hints);
    return std::nullopt;
  }
  auto trial = std::get<Trial>(std::move(received->message));
  std::erase(in_hand_.at(received->rank), trial.config);
  return trial;
}

void ClusterEvaluator::abandon() {
  std::set<int> busy;
  for (auto& [rank, jobs] : in_hand_) {
    if (jobs.empty()) continue;
    jobs.clear();
    busy.insert(rank);
    post(link_, rank, RemoteStop{});
  }
  while (!busy.empty()) {
    const Received received = await_message(link_, environment_.stop());
    if (const auto* error = std::get_if<RemoteError>(&received.message)) drop(received.rank, *error, {});
    if (std::holds_alternative<RemoteStop>(received.message)) busy.erase(received.rank);
  }
}

Comparison ClusterEvaluator::compare(const std::vector<Configuration>& configs, const ComparisonRules& rules,
                                     const Hints& hints, const StopToken& stop) {
  for (;;) {
    post(link_, in_hand_.begin()->first, RemoteComparison{configs, rules, hints.of_default});
    Received received = await_message(link_, stop);
    if (auto* comparison = std::get_if<Comparison>(&received.message)) return std::move(*comparison);
    drop(received.rank, std::get<RemoteError>(received.message), hints);
  }
}

}  // namespace warpfit
