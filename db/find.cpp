// Lookup::find(): the profiles in order of Rank, then the portable configurations, then the default.
#include <algorithm>

#include "db/lookup.hpp"
#include "db/rank.hpp"

namespace warpfit {

class Lookup::Search {
 public:
  Search(const Lookup& lookup, const Request& request)
      : lookup_(lookup),
        request_(request),
        device_(lookup.identify(request.device)),
        size_(lookup.full_size(request.size, device_.is_cpu)),
        usual_size_(lookup.full_size({}, device_.is_cpu)) {}

  Answer answer() {
    std::optional<Answer> answer = from_profiles();
    if (!answer) answer = from_fallbacks();
    if (!answer) answer = from_defaults();
    if (answer->match != MatchKind::exact) answer->size = size_;
    if (!outdated_.empty() && answer->match != MatchKind::exact) {
      answer->stale = true;
      answer->stale_reason += (answer->stale_reason.empty() ? "" : "; ") + outdated_;
    }
    answer->reason += passed_over_;
    return std::move(*answer);
  }

 private:
  // A long list of rejected candidates would bury the answer.
  static constexpr int most_mentioned = 5;

  static std::string place_of(const Context& context) {
    return context.device.name + (context.size.empty() ? "" : " at " + context.size.text());
  }

  static std::string text_of(const KnownFailure& failure) {
    return "gave " + std::string(to_string(failure.status)) + " on " + place_of(failure.context);
  }

  void pass_over(const std::string& what, const std::string& why) {
    if (++rejected_ <= most_mentioned) passed_over_ += "\npassed over " + what + ": it " + why;
  }

  std::vector<std::pair<Rank, const Profile*>> candidates() const {
    std::vector<std::pair<Rank, const Profile*>> found;
    const DeviceIdentity* last_device = nullptr;
    DeviceRank device;
    for (const Profile& profile : lookup_.profiles()) {
      const Context& context = profile.context;
      if (last_device == nullptr || *last_device != context.device) device = device_rank(device_, context.device);
      last_device = &context.device;
      if (device.kinship == Kinship::unrelated || !request_.filter.allows(profile)) continue;
      const std::optional<std::int64_t> distance = size_distance(size_, context.size);
      if (!distance) continue;
      found.emplace_back(Rank{.other_device = device.kinship == Kinship::same_architecture,
                              .other_size = !is_same_size(size_, usual_size_, context.size),
                              .trust = trust_rank(lookup_, profile, request_),
                              .size_distance = *distance,
                              .device = device,
                              .unusualness = unusualness(context)},
                         &profile);
    }
    std::ranges::sort(found);
    return found;
  }

  const Expression* broken_here(const Configuration& config, const NamedValues& stored_facts) const {
    if (lookup_.constraints_.empty()) return nullptr;
    const NamedValues facts = device_scope(stored_facts, device_).with(request_.device_facts);
    return broken_constraint(lookup_.constraints_, size_.with(config).with(facts));
  }

  const KnownFailure* failure_here(const Answer& answer) const {
    for (const KnownFailure* failure : lookup_.failures_of(answer)) {
      const Context& failed = failure->context;
      if (could_be(device_, failed.device) && is_same_size(size_, usual_size_, failed.size) &&
          lookup_.rules_out(*failure, answer, request_)) {
        return failure;
      }
    }
    return nullptr;
  }

  std::optional<Answer> from_profiles() {
    for (const auto& [rank, profile] : candidates()) {
      const std::string what = "the profile of " + place_of(profile->context);
      Answer answer = lookup_.describe(*profile, request_);
      if (const KnownFailure* failure = answer.failure != nullptr ? answer.failure : failure_here(answer)) {
        pass_over(what, text_of(*failure));
        continue;
      }
      if (const Expression* broken = broken_here(answer.config, profile->device_facts)) {
        pass_over(what, "breaks " + broken->text());
        // What answers in its place was not chosen for the problem as it is now, so it is stale too.
        if (rank.match() == MatchKind::exact && answer.stale) outdated_ = what + " now breaks " + broken->text();
        continue;
      }
      answer.match = rank.match();
      if (answer.match == MatchKind::nearest_size) {
        answer.reason += "\nof the sizes tuned on this device, that is the nearest one that fits";
      } else if (answer.match == MatchKind::same_architecture) {
        answer.reason += "\nthis device has no profile that fits, and that one has its architecture";
      }
      return answer;
    }
    return std::nullopt;
  }

  std::optional<Answer> from_fallbacks() {
    if (!request_.filter.allows_fallbacks()) return std::nullopt;
    const std::vector<NamedValues> limits = stored_device_facts(lookup_, device_.is_cpu);
    for (const Fallback& fallback : lookup_.problem_.fallbacks) {
      if (fallback.is_cpu != device_.is_cpu || !size_distance(size_, fallback.words)) continue;
      const std::string what = "the portable " + fallback.config.text();
      Answer answer = lookup_.describe(fallback, request_);
      const Expression* broken = nullptr;
      for (auto facts = limits.begin(); facts != limits.end() && broken == nullptr; ++facts) {
        broken = broken_here(answer.config, *facts);
      }
      if (const KnownFailure* failure = failure_here(answer)) {
        pass_over(what, text_of(*failure));
      } else if (broken != nullptr) {
        pass_over(what, "breaks " + broken->text());
      } else if (!lookup_.lists_values(answer.config)) {
        pass_over(what, "has a value that the problem does not list");
      } else {
        return answer;
      }
    }
    return std::nullopt;
  }

  Answer from_defaults() const {
    Answer answer{.config = lookup_.record_.defaults,
                  .reason = std::string("nothing stored for ") + (device_.is_cpu ? "a CPU" : "a GPU") + " fits" +
                            (size_.empty() ? "" : " " + size_.text())};
    answer.failure = failure_here(answer);
    if (answer.failure != nullptr) {
      answer.reason += ", and the default " + answer.config.text() + " " + text_of(*answer.failure);
    }
    return answer;
  }

  const Lookup& lookup_;
  const Request& request_;
  DeviceIdentity device_;
  Size size_;
  Size usual_size_;
  std::string passed_over_;
  std::string outdated_;
  int rejected_ = 0;
};

Answer Lookup::find(const Request& request) const { return Search(*this, request).answer(); }

}  // namespace warpfit
