#include "db/lookup.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "core/text.hpp"
#include "db/devices.hpp"

namespace warpfit {
namespace {

constexpr const char* other_source_reason = "stale: the problem's source, flags or data have changed since";

bool is_word(const Value& value) { return value.is_string() || value.is_bool(); }

// The square of the distance in log space; nothing if a word differs. Taken dimension by dimension, so that
// 64x4096 is not near 4096x64. A size that only one side has counts as a factor of e.
std::optional<double> distance(const Size& asked, const Size& stored) {
  double sum = 0;
  std::size_t shared = 0;
  for (const auto& [name, value] : asked) {
    const Value* other = stored.find(name);
    if (other == nullptr) continue;
    ++shared;
    if (*other == value) continue;
    if (is_word(value) || is_word(*other)) return std::nullopt;
    const double a = value.as_double();
    const double b = other->as_double();
    const double step = a * b > 0 ? std::log(a / b) : std::asinh(a) - std::asinh(b);
    sum += step * step;
  }
  return sum + static_cast<double>(asked.size() + stored.size() - (2 * shared));
}

auto device_order(const DeviceIdentity& device) {
  return std::tie(device.name, device.arch, device.units, device.backend, device.is_cpu);
}

std::string place_of(const Context& context) {
  return context.device.name + (context.size.empty() ? "" : " at " + context.size.text());
}

void add_line(std::string& text, const std::string& line) { text += (text.empty() ? "" : "\n") + line; }

std::string why_stale(const StoredProblem& problem, const Context& context, const Request& request) {
  std::string reason;
  if (context.origin != Origin::measured) return reason;
  const auto differs = [](const std::string& now, const std::string& then) { return !now.empty() && now != then; };
  if (differs(request.fingerprint, context.fingerprint) ||
      (request.fingerprint.empty() && problem.measured && problem.measured->fingerprint != context.fingerprint)) {
    add_line(reason, other_source_reason);
  }
  // A CUDA driver is stored as "580.65 (CUDA 13.0)", and a caller may know either part alone.
  if (differs(request.driver, context.driver) && !context.driver.starts_with(request.driver + " (") &&
      !context.driver.ends_with("(" + request.driver + ")")) {
    add_line(reason, "stale: the driver was " + context.driver + " and is " + request.driver);
  }
  if (differs(request.compiler, context.compiler)) {
    add_line(reason, "stale: the compiler was " + context.compiler + " and is " + request.compiler);
  }
  return reason;
}

}  // namespace

std::string_view to_string(MatchKind match) {
  constexpr std::array<std::string_view, 5> names = {"exact", "nearest_size", "same_architecture", "portable",
                                                     "default"};
  return names.at(static_cast<std::size_t>(match));
}

std::string compiler_kind(std::string_view compiler) { return std::string(compiler.substr(0, compiler.find(' '))); }

Size words_of(const Size& size) {
  Size words;
  for (const auto& [name, value] : size) {
    if (is_word(value)) words.set(name, value);
  }
  return words;
}

int unusualness(const Context& context) {
  const bool usual_timing = context.timing == (context.device.is_cpu ? "warm" : "cold");
  return (usual_timing ? 0 : 2) + (compiler_kind(context.compiler) == "nvcc" ? 1 : 0);
}

int origin_rank(Origin origin) { return origin == Origin::measured ? 0 : origin == Origin::imported ? 1 : 2; }

bool ProfileFilter::allows(const Context& context) const {
  return (timing.empty() || timing == context.timing) && (!origin || *origin == context.origin) &&
         (compiler.empty() || lower_case(compiler) == lower_case(compiler_kind(context.compiler)));
}

bool ProfileFilter::allows(const Profile& profile) const {
  return (objective.empty() || objective == profile.objective) && allows(profile.context);
}

// They are ranked by time, over every mode, compiler and origin.
bool ProfileFilter::allows_fallbacks() const {
  return (objective.empty() || objective == "time") && timing.empty() && compiler.empty() && !origin;
}

// One request on its way down the rule.
class Lookup::Search {
 public:
  Search(const Lookup& lookup, const Request& request)
      : lookup_(lookup),
        request_(request),
        device_(identify(request.device)),
        size_(lookup.full_size(request.size, device_.is_cpu)) {}

  Answer answer() {
    Answer answer = from_profiles();
    if (answer.match == MatchKind::defaults) answer = from_fallbacks();
    if (answer.match != MatchKind::exact) answer.size = size_;
    if (!passed_over_.empty()) add_line(answer.reason, passed_over_);
    return answer;
  }

 private:
  struct Candidate {
    const Profile* profile;
    MatchKind match;
    // In order of weight. Times are not among them: those of other modes or sizes cannot be compared.
    std::tuple<bool, int, bool, double, Kinship, bool, double, int> rank;
  };

  // A name alone takes the rest from the store: the whole card, where there are slices of it too.
  DeviceIdentity identify(const DeviceIdentity& asked) const {
    if (asked.name.empty() || (!asked.arch.empty() && asked.units > 0)) return asked;
    DeviceIdentity known = asked;
    for (const DeviceIdentity& stored : lookup_.devices_) {
      DeviceIdentity probe = asked;
      probe.units = 0;
      if (asked.arch.empty() && !asked.is_cpu) probe.is_cpu = stored.is_cpu;
      if (kinship(probe, stored) != Kinship::same_name) continue;
      known.is_cpu = stored.is_cpu;
      if (known.arch.empty()) known.arch = stored.arch;
      if (asked.units == 0) known.units = std::max(known.units, stored.units);
    }
    return known;
  }

  // A built-in leaves out of a stored size what has no bearing on it, so defaults that it lacks do not count.
  bool is_asked_size(const Size& stored) const {
    return size_.with(stored) == size_ && stored.with(request_.size).size() == stored.size();
  }

  std::vector<Candidate> candidates() const {
    std::vector<Candidate> found;
    const DeviceIdentity* last_device = nullptr;
    Kinship kin = Kinship::unrelated;
    for (const Profile& profile : lookup_.profiles()) {
      const Context& context = profile.context;
      if (last_device == nullptr || *last_device != context.device) kin = kinship(device_, context.device);
      last_device = &context.device;
      if (kin == Kinship::unrelated || !request_.filter.allows(profile)) continue;
      const std::optional<double> gap = distance(size_, context.size);
      if (!gap) continue;
      const MatchKind match = kin == Kinship::same_architecture ? MatchKind::same_architecture
                              : is_asked_size(context.size)     ? MatchKind::exact
                                                                : MatchKind::nearest_size;
      const bool stale = lookup_.is_stale(context, request_);
      const bool other_backend = !device_.backend.empty() && device_.backend != context.device.backend;
      const double units_gap = device_.units == 0
                                   ? -context.device.units
                                   : std::abs(std::log((context.device.units + 1.0) / (device_.units + 1.0)));
      found.push_back({&profile,
                       match,
                       {profile.objective != "time", origin_rank(context.origin), stale, *gap, kin, other_backend,
                        units_gap, unusualness(context)}});
    }
    std::ranges::sort(found, [](const auto& a, const auto& b) {
      return std::tie(a.match, a.rank, a.profile) < std::tie(b.match, b.rank, b.profile);
    });
    return found;
  }

  // Whether the constraints hold at the asked size. One that needs a device fact nobody knows cannot be judged.
  bool fits(const Configuration& config, const NamedValues& stored_facts, const std::string& what) {
    NamedValues scope = size_.with(config).with(stored_facts);
    if (device_.units > 0) scope.set("device.units", device_.units);
    if (!device_.arch.empty()) scope.set("device.arch", device_.arch);
    scope = scope.with(request_.device_facts);
    const auto unknown_fact = [&](const std::string& name) {
      return name.starts_with("device.") && scope.find(name) == nullptr;
    };
    const auto holds = [&](const Expression& constraint) {
      try {
        return std::ranges::any_of(constraint.names(), unknown_fact) || constraint.evaluate(scope).truthy();
      } catch (const InputError&) {
        return false;
      }
    };
    const auto broken = std::ranges::find_if_not(lookup_.constraints_, holds);
    if (broken == lookup_.constraints_.end()) return true;
    constexpr int most_mentioned = 5;
    if (++rejected_ <= most_mentioned) add_line(passed_over_, "passed over " + what + ": it breaks " + broken->text());
    return false;
  }

  Answer from_profiles() {
    for (const Candidate& candidate : candidates()) {
      const Profile& profile = *candidate.profile;
      const std::string place = place_of(profile.context);
      Answer answer = lookup_.describe(profile, request_);
      if (!fits(lookup_.record_.defaults.with(answer.config), profile.device_facts, "the profile of " + place))
        continue;
      answer.match = candidate.match;
      if (candidate.match == MatchKind::nearest_size) {
        add_line(answer.reason, "of the sizes tuned on this device, that is the nearest one that fits");
      } else if (candidate.match == MatchKind::same_architecture) {
        add_line(answer.reason, "this device has no profile that fits, and that one has its architecture");
      }
      return answer;
    }
    return {};
  }

  // The device is unknown, so its limits are taken to be those of every stored one.
  bool fits_everywhere(const Configuration& config) {
    const std::string what = "the portable " + config.text();
    const Configuration whole = lookup_.record_.defaults.with(config);
    const DeviceIdentity* last_device = nullptr;
    for (const Profile& profile : lookup_.profiles()) {
      const DeviceIdentity& device = profile.context.device;
      if (device.is_cpu != device_.is_cpu || (last_device != nullptr && *last_device == device)) continue;
      last_device = &device;
      if (!fits(whole, profile.device_facts, what)) return false;
    }
    return last_device != nullptr || fits(whole, {}, what);
  }

  Answer from_fallbacks() {
    const bool allowed = request_.filter.allows_fallbacks();
    const std::optional<ProblemRecord>& measured = lookup_.problem_.measured;
    const bool other_source =
        measured && !request_.fingerprint.empty() && request_.fingerprint != measured->fingerprint;
    for (const Fallback& fallback : lookup_.problem_.fallbacks) {
      if (!allowed || fallback.is_cpu != device_.is_cpu || !distance(size_, fallback.words)) continue;
      if (!fits_everywhere(fallback.config)) continue;
      // The problem may have gained a parameter since, even with the same source.
      Answer answer{.match = MatchKind::portable,
                    .config = lookup_.record_.defaults.with(fallback.config),
                    .fallback = &fallback};
      answer.reason =
          "no profile fits this device or its architecture; this configuration failed nowhere, and ran in " +
          std::to_string(fallback.measured) + " of " + std::to_string(fallback.cases) + " stored cases";
      answer.stale = fallback.stale || other_source;
      if (answer.stale) add_line(answer.reason, other_source_reason);
      return answer;
    }
    return {.config = lookup_.record_.defaults,
            .reason = std::string("nothing stored for ") + (device_.is_cpu ? "a CPU" : "a GPU") + " fits" +
                      (size_.empty() ? "" : " " + size_.text())};
  }

  const Lookup& lookup_;
  const Request& request_;
  DeviceIdentity device_;
  Size size_;
  std::string passed_over_;
  int rejected_ = 0;
};

Lookup::Lookup(StoredProblem problem)
    : problem_(std::move(problem)),
      record_(problem_.measured.value_or(problem_.recorded.value_or(ProblemRecord{.name = problem_.name}))) {
  for (const std::string& text : record_.constraints) constraints_.emplace_back(text, Place{record_.location});
  for (const Profile& profile : problem_.profiles) {
    if (devices_.empty() || devices_.back() != profile.context.device) devices_.push_back(profile.context.device);
  }
  std::ranges::sort(devices_, [](const auto& a, const auto& b) { return device_order(a) < device_order(b); });
  devices_.erase(std::ranges::unique(devices_).begin(), devices_.end());
}

Answer Lookup::find(const Request& request) const { return Search(*this, request).answer(); }

Answer Lookup::describe(const Profile& profile, const Request& request) const {
  const Context& context = profile.context;
  Answer answer{.match = MatchKind::exact, .config = profile.best.config, .size = context.size, .profile = &profile};
  answer.reason = std::string(to_string(context.origin)) + " on " + place_of(context);
  if (const std::string staleness = why_stale(problem_, context, request); !staleness.empty()) {
    answer.stale = true;
    add_line(answer.reason, staleness);
  }
  // The problem may have gained a parameter since.
  if (context.origin == Origin::measured) answer.config = record_.defaults.with(answer.config);
  return answer;
}

bool Lookup::is_stale(const Context& context, const Request& request) const {
  return !why_stale(problem_, context, request).empty();
}

Size Lookup::full_size(const Size& overrides, bool on_cpu) const {
  Size size = record_.default_size.with(on_cpu ? problem_.cpu_size : Size());
  for (const auto& [name, value] : overrides) {
    // A built-in or a recording may store sizes that the default size lacks.
    const Value* example = record_.default_size.find(name);
    for (auto profile = profiles().begin(); example == nullptr && profile != profiles().end(); ++profile) {
      example = profile->context.size.find(name);
    }
    if (example == nullptr) {
      throw InputError("problem " + problem_.name + ": " + unknown_name("size", name, record_.default_size.names()));
    }
    if (!is_word(*example) && (value.is_string() || !std::isfinite(value.as_double()))) {
      throw InputError("problem " + problem_.name + ": size " + name + " is a number, not '" + value.text() + "'");
    }
    // The tuner stores a word that reads as a number as a word. Recordings may have either.
    size.set(name, problem_.measured && example->is_string() ? Value(value.text()) : value);
  }
  return size;
}

}  // namespace warpfit
