#include "db/rank.hpp"

#include <algorithm>
#include <cmath>

#include "core/compilers.hpp"
#include "db/staleness.hpp"

namespace warpfit {

std::vector<std::pair<Rank, const Profile*>> ranked_profiles(const std::vector<Profile>& profiles,
                                                             const Definition& problem, const DeviceIdentity& device,
                                                             const Size& size, const Request& request) {
  const Size usual_size = problem.full_size({}, device.is_cpu);
  std::vector<std::pair<Rank, const Profile*>> ranked;
  const DeviceIdentity* last_device = nullptr;
  DeviceRank nearness;
  for (const Profile& profile : profiles) {
    const Context& context = profile.context;
    // A device's profiles lie together, and comparing names is slow.
    if (last_device == nullptr || *last_device != context.device) nearness = device_rank(device, context.device);
    last_device = &context.device;
    if (nearness.kinship == Kinship::unrelated || !request.filter.allows(profile)) continue;
    const std::optional<std::int64_t> distance = size_distance(size, context.size);
    if (!distance) continue;
    ranked.emplace_back(Rank{.other_device = nearness.kinship == Kinship::same_architecture,
                             .other_size = !is_same_size(size, usual_size, context.size),
                             .trust = trust_rank(profile, problem, request),
                             .size_distance = *distance,
                             .device = nearness,
                             .mode = mode_rank(context)},
                        &profile);
  }
  std::ranges::sort(ranked);
  return ranked;
}

int mode_rank(const Context& context) {
  constexpr int other_compiler = 1;
  constexpr int other_timing = 2;
  constexpr int unverified = 4;
  if (context.is_online()) return unverified;
  const bool usual_timing = context.timing == (context.device.is_cpu ? "warm" : "cold");
  const bool usual_compiler = is_usual_compiler(context.compiler, context.device.is_cpu);
  return (usual_timing ? 0 : other_timing) + (usual_compiler ? 0 : other_compiler);
}

int origin_rank(Origin origin) { return origin == Origin::measured ? 0 : origin == Origin::imported ? 1 : 2; }

TrustRank trust_rank(const Profile& profile, const Definition& problem, const Request& request) {
  return {.other_objective = profile.objective != "time",
          .origin = origin_rank(profile.context.origin),
          .stale = is_plainly_stale(profile, problem, request)};
}

double log_step(double a, double b) {
  // Zero and sizes of opposite sign have no ratio, so their difference stands in for it.
  return a * b > 0 ? std::log(a / b) : std::log(1 + (2 * std::abs(a - b)));
}

std::optional<std::int64_t> size_distance(const Size& asked, const Size& stored) {
  const auto is_word = [](const Value& value) { return value.is_string() || value.is_bool(); };
  double sum = 0;
  std::size_t shared = 0;
  for (const auto& [name, value] : asked) {
    const Value* other = stored.find(name);
    if (other == nullptr) continue;
    ++shared;
    if (*other == value) continue;
    if (is_word(value) || is_word(*other)) return std::nullopt;
    const double step = log_step(value.as_double(), other->as_double());
    sum += step * step;
  }
  return std::llround((sum + static_cast<double>(asked.size() + stored.size() - (2 * shared))) / distance_unit);
}

bool is_same_size(const Size& asked, const Size& usual, const Size& stored) {
  std::size_t shared = 0;
  for (const auto& [name, value] : asked) {
    const Value* other = stored.find(name);
    if (other != nullptr) ++shared;
    if (other == nullptr) other = usual.find(name);
    if (other == nullptr || !(*other == value)) return false;
  }
  return shared == stored.size();
}

}  // namespace warpfit
