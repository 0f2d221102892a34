// warpfit query: the profiles in the store, or the one that answers for a device and size, or the trials.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "cli/common_options.hpp"
#include "cli/output.hpp"
#include "cli/query_output.hpp"
#include "cli/store_options.hpp"
#include "core/objective.hpp"
#include "core/text.hpp"

namespace warpfit {
namespace {

// A size that gives only some of the names matches whatever the others are.
bool has_values(const Size& size, const Size& wanted) { return size.with(wanted) == size; }

void require_known(const std::string& what, const std::string& name, const std::set<std::string>& known) {
  if (!name.empty() && !known.contains(name)) throw InputError(unknown_name(what, name, {known.begin(), known.end()}));
}

void require_metrics(const Store& store, const TrialListing& listing) {
  std::vector<Objective> objectives = listing.front;
  if (listing.top > 0 && !listing.objective.empty()) objectives.push_back(Objective::parse(listing.objective));
  std::set<std::string> metrics{"time"};
  const auto is_known = [&](const Objective& objective) { return metrics.contains(objective.metric); };
  for (const TrialListing::Source& source : listing.contexts) {
    if (std::ranges::all_of(objectives, is_known)) return;
    store.for_each_trial(source.context, Detail::brief, [&](const Trial& trial) {
      for (const auto& [name, value] : trial.outcome.metrics) metrics.insert(name);
    });
  }
  for (const Objective& objective : objectives) {
    if (!listing.contexts.empty()) require_known("metric", objective.metric, metrics);
  }
}

class QueryCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.list("PROBLEM", "PROBLEM", problems_, "A stored name or a problem file. Default: all in the store");
    declare_db(options, db_);
    options.list("--device,--arch", "D", devices_, "A label, a stored name or an architecture. Default: all stored");
    options.list("--size", "K=V,...", sizes_, "The size to look up; with --trials, a filter. Repeatable");
    filter_.declare(options);
    options.text("--driver", "VERSION", driver_, "Flag profiles made with another driver as stale");
    options.flag("--explain", explain_, "Say why each profile answered, with its evidence");
    options.flag("--trials", trials_, "List trials in place of profiles");
    options.integer("--top", top_, 1, "List the N best trials of each device and size");
    options.text("--front", "M,M...", front_,
                 "List the trials that no other beats on all of these objectives, such as time,min:energy_j");
    options.choice("--status", status_, {"ok", "compile_error", "too_large", "wrong_result", "crash", "timeout"},
                   "List the trials with this status");
    declare_format(options, format_);
  }

  int run() override {
    const bool listing_trials = trials_ || top_ || !status_.empty() || !front_.empty();
    if (!front_.empty() && (top_ || !status_.empty())) throw InputError("--front does not go with --top or --status");
    if (listing_trials && explain_)
      throw InputError("--explain is for profiles, and does not go with a list of trials");
    const Store store = Store::open_for_reading(db_);
    std::vector<Lookup> lookups;
    for (const std::string& name : stored_problems(store, problems_))
      lookups.push_back(held_lookup(store, name, problems_));
    check_filters(store, lookups);

    if (listing_trials) {
      if (list_trials(store, lookups) == 0) throw JobError(db_ + " has no such trials");
      return 0;
    }
    std::vector<QueryRow> rows;
    for (const Lookup& lookup : lookups) add_answers(store, lookups, lookup, rows);
    const bool unanswered = withhold_failed(rows);
    print_answers(rows, format_, explain_);
    if (rows.empty())
      throw JobError(db_ + " has no such profile; `warpfit tune` makes one, and resumes a run that was cut off");
    return unanswered ? 1 : 0;
  }

 private:
  std::vector<std::string> device_words() const {
    return devices_.empty() ? std::vector<std::string>{"all"} : devices_;
  }

  // Returns whether that left a device and size that were asked for with no answer at all.
  static bool withhold_failed(std::vector<QueryRow>& rows) {
    bool unanswered = false;
    std::erase_if(rows, [&](const QueryRow& row) {
      const Answer& answer = row.answer;
      if (answer.failure == nullptr) return false;
      const Context& failed = answer.failure->context;
      notice(
          fmt::format("{} on {}{}: the {} is left out, because it gave {} there", failed.problem, failed.device.name,
                      failed.size.empty() ? "" : " at " + failed.size.text(),
                      answer.profile != nullptr ? "profile for " + answer.profile->objective : "default configuration",
                      to_string(answer.failure->status)));
      unanswered = unanswered || answer.profile == nullptr;
      return true;
    });
    return unanswered;
  }

  static std::set<std::string> size_names(const Lookup& lookup) {
    std::set<std::string> names;
    for (const auto& [name, value] : lookup.record().default_size) names.insert(name);
    for (const Profile& profile : lookup.profiles()) {
      for (const auto& [name, value] : profile.context.size) names.insert(name);
    }
    return names;
  }

  // A misspelt filter must not pass for a store with nothing in it.
  void check_filters(const Store& store, const std::vector<Lookup>& lookups) const {
    const ProfileFilter filter = filter_.filter();
    std::set<std::string> sizes;
    std::set<std::string> compilers{"nvrtc", "nvcc", "hiprtc"};
    std::set<std::string> metrics{"time"};
    for (const Lookup& lookup : lookups) {
      sizes.merge(size_names(lookup));
      for (const Profile& profile : lookup.profiles()) {
        metrics.insert(Objective::parse(profile.objective).metric);
        for (const auto& [name, value] : profile.best.outcome.metrics) metrics.insert(name);
      }
      if (filter.compiler.empty()) continue;
      for (const ContextSummary& summary : store.contexts(lookup.stored().name)) {
        compilers.insert(lower_case(compiler_kind(summary.context.compiler)));
      }
    }
    require_known("compiler", filter.compiler, compilers);
    // A list of trials checks its metrics against the trials, which may have more than the profiles do.
    if (!filter.objective.empty() && !top_) require_known("metric", Objective::parse(filter.objective).metric, metrics);
    for (const Size& size : parse_sizes(sizes_)) {
      for (const auto& [name, value] : size) {
        if (!lookups.empty()) require_known("size", name, sizes);
      }
    }
  }

  // Of several problems, those without a size of that name are left out.
  std::vector<Size> sizes_for(const Lookup& lookup) const {
    const std::set<std::string> names = size_names(lookup);
    std::vector<Size> sizes;
    for (const Size& size : parse_sizes(sizes_)) {
      const auto known = [&](const NamedValues::Entry& entry) { return names.contains(entry.first); };
      if (std::ranges::all_of(size, known)) sizes.push_back(size_to_look_up(lookup, size));
    }
    return sizes;
  }

  Request usual_request() const {
    const bool has_version = compiler_kind(filter_.compiler) != filter_.compiler;
    return {.filter = filter_.filter(), .driver = driver_, .compiler = has_version ? filter_.compiler : ""};
  }

  // A problem falls back for a device that it was not tuned on if it was named, or if no problem has that device.
  std::vector<DeviceIdentity> devices_for(const Store& store, const std::vector<Lookup>& all,
                                          const Lookup& lookup) const {
    std::vector<DeviceIdentity> devices;
    for (const std::string& word : device_words()) {
      if (lower_case(word) == "all") return lookup.devices();
      for (const DeviceIdentity& device : devices_named(word, store, lookup)) {
        const auto has_it = [&](const Lookup& one) { return std::ranges::count(one.devices(), device) > 0; };
        const bool wanted = !problems_.empty() || has_it(lookup) || std::ranges::none_of(all, has_it);
        if (wanted && std::ranges::count(devices, device) == 0) devices.push_back(device);
      }
    }
    return devices;
  }

  // If the file's default size has changed, the profile that now answers for it is listed as that answer.
  static void mark_new_default_size(const Lookup& lookup, const Request& request, std::span<QueryRow> rows) {
    const std::optional<ProblemRecord>& tuned = lookup.stored().measured;
    if (!tuned || tuned->default_size == lookup.record().default_size) return;
    const Answer answer = lookup.find(request);
    for (QueryRow& row : rows) {
      if (row.answer.profile != answer.profile || answer.match == MatchKind::exact) continue;
      notice(fmt::format("{} now has the default size {}, which was not tuned on {}", lookup.stored().name,
                         answer.size.text(), request.device.name));
      row.answer = answer;
    }
  }

  // Where a listed profile has failed, and no other is at its size, lists what answers there in its place.
  static void add_replacements(const Lookup& lookup, Request request, std::vector<QueryRow>& rows, std::size_t first) {
    std::set<std::string> sizes;
    for (std::size_t i = first, end = rows.size(); i < end; ++i) {
      request.size = rows[i].answer.size;
      if (rows[i].answer.failure == nullptr || !sizes.insert(request.size.key()).second) continue;
      Answer answer = lookup.find(request);
      if (answer.match == MatchKind::exact || answer.match == MatchKind::defaults) continue;
      rows.push_back({&lookup, request.device, std::move(answer)});
    }
  }

  void add_answers(const Store& store, const std::vector<Lookup>& all, const Lookup& lookup,
                   std::vector<QueryRow>& rows) const {
    Request request = usual_request();
    const std::vector<Size> sizes = sizes_for(lookup);
    for (const DeviceIdentity& device : devices_for(store, all, lookup)) {
      request.device = device;
      if (!sizes_.empty() || std::ranges::count(lookup.devices(), device) == 0) {
        for (const Size& size : sizes) {
          request.size = size;
          rows.push_back({&lookup, device, lookup.find(request)});
        }
        continue;
      }
      const auto first = std::ssize(rows);
      for (const Profile& profile : lookup.profiles()) {
        if (profile.context.device != device || !request.filter.allows(profile)) continue;
        rows.push_back({&lookup, device, lookup.describe(profile, request)});
      }
      // Sizes rising, and within one, the profile that a lookup would choose first.
      std::sort(rows.begin() + first, rows.end(), [](const QueryRow& a, const QueryRow& b) {
        const auto order = [](const Profile& profile) {
          const Context& context = profile.context;
          return std::tuple(std::vector(context.size.begin(), context.size.end()), profile.objective != "time",
                            origin_rank(context.origin), unusualness(context), &profile);
        };
        return order(*a.answer.profile) < order(*b.answer.profile);
      });
      mark_new_default_size(lookup, request, std::span(rows).subspan(static_cast<std::size_t>(first)));
      add_replacements(lookup, request, rows, static_cast<std::size_t>(first));
    }
  }

  std::size_t list_trials(const Store& store, const std::vector<Lookup>& lookups) const {
    const ProfileFilter filter = filter_.filter();
    TrialListing listing{.status = parse_status(status_),
                         .top = static_cast<std::size_t>(top_.value_or(0)),
                         .objective = filter.objective};
    for (const std::string& text : front_.empty() ? std::vector<std::string>() : split(front_, ',')) {
      listing.front.push_back(Objective::parse(text));
    }
    std::vector<DeviceIdentity> devices;
    for (const std::string& word : device_words()) {
      std::ranges::copy(devices_named(word, store.devices()), std::back_inserter(devices));
    }
    for (const Lookup& lookup : lookups) {
      const Request request = usual_request();
      const std::vector<Size> sizes = sizes_for(lookup);
      std::vector<TrialListing::Source> own;
      for (const auto& [context, count] : store.contexts(lookup.stored().name)) {
        const bool at_size =
            std::ranges::any_of(sizes, [&](const Size& size) { return has_values(context.size, size); });
        if (count == 0 || !at_size || !filter.allows(context) || std::ranges::count(devices, context.device) == 0)
          continue;
        own.push_back({context, lookup.is_stale(context, request), &lookup});
      }
      // The best trials of old source are not the best trials, unless there are no others.
      for (const TrialListing::Source& source : own) {
        const auto replaces = [&](const TrialListing::Source& other) {
          return !other.stale && other.context.device == source.context.device &&
                 other.context.size == source.context.size;
        };
        if ((!top_ && front_.empty()) || !source.stale || std::ranges::none_of(own, replaces))
          listing.contexts.push_back(source);
      }
    }
    require_metrics(store, listing);
    return print_trials(store, listing, format_);
  }

  std::vector<std::string> problems_;
  std::string db_;
  std::vector<std::string> devices_;
  std::vector<std::string> sizes_;
  FilterOptions filter_;
  std::string driver_;
  bool explain_ = false;
  bool trials_ = false;
  std::optional<std::int64_t> top_;
  std::string status_;
  std::string front_;
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> make_query_command() { return std::make_unique<QueryCommand>(); }

}  // namespace warpfit
