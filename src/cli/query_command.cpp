// warpfit query: the profiles in the store, or the one that answers for a device and size, or the trials.
#include <algorithm>
#include <filesystem>
#include <set>

#include "cli/common_options.hpp"
#include "cli/output.hpp"
#include "cli/query_output.hpp"
#include "cli/store_options.hpp"
#include "core/objective.hpp"
#include "core/text.hpp"
#include "variants/catalog.hpp"

namespace warpfit {
namespace {

// A size that gives only some of the names matches whatever the others are.
bool has_values(const Size& size, const Size& wanted) { return size.with(wanted) == size; }

void require_known(const std::string& what, const std::string& name, const std::set<std::string>& known) {
  if (!name.empty() && !known.contains(name)) throw InputError(unknown_name(what, name, {known.begin(), known.end()}));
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
    options.choice("--status", status_, {"ok", "compile_error", "too_large", "wrong_result", "crash", "timeout"},
                   "List the trials with this status");
    declare_format(options, format_);
  }

  int run() override {
    const bool listing_trials = trials_ || top_ || !status_.empty();
    if (listing_trials && explain_)
      throw InputError("--explain is for profiles, and does not go with a list of trials");
    const Store store = Store::open_for_reading(db_);
    std::vector<Lookup> lookups;
    for (const std::string& name : stored_problems(store, problems_)) lookups.push_back(store.lookup(name));
    check_filters(store, lookups);

    if (listing_trials) {
      if (list_trials(store, lookups) == 0) throw JobError(db_ + " has no such trials");
      return 0;
    }
    std::vector<QueryRow> rows;
    for (const Lookup& lookup : lookups) add_answers(store, lookups, lookup, rows);
    print_answers(rows, format_, explain_);
    if (rows.empty())
      throw JobError(db_ + " has no such profile; `warpfit tune` makes one, and resumes a run that was cut off");
    return 0;
  }

 private:
  std::vector<std::string> device_words() const {
    return devices_.empty() ? std::vector<std::string>{"all"} : devices_;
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
    if (!filter.objective.empty()) require_known("metric", Objective::parse(filter.objective).metric, metrics);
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

  // The source as it is now, where that is at hand: a file that was named, or this program's own built-in.
  std::string fingerprint_now(const Lookup& lookup) const {
    if (!lookup.stored().measured) return "";
    const ProblemRecord& record = lookup.record();
    for (const std::string& word : problems_) {
      if (word == record.name || !std::filesystem::is_regular_file(word) || problem_name(word) != record.name) continue;
      try {
        return fingerprint(load_problem(word));
      } catch (const InputError& error) {
        // A login node may lack the program or the data.
        notice(std::string("cannot tell whether the source has changed: ") + error.what());
      }
    }
    const std::optional<Problem> builtin = builtin_problem(record.location);
    return builtin ? fingerprint(*builtin) : "";
  }

  Request request_for(const Lookup& lookup) const {
    const bool has_version = compiler_kind(filter_.compiler) != filter_.compiler;
    return {.filter = filter_.filter(),
            .driver = driver_,
            .compiler = has_version ? filter_.compiler : "",
            .fingerprint = fingerprint_now(lookup)};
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

  void add_answers(const Store& store, const std::vector<Lookup>& all, const Lookup& lookup,
                   std::vector<QueryRow>& rows) const {
    Request request = request_for(lookup);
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
    }
  }

  std::size_t list_trials(const Store& store, const std::vector<Lookup>& lookups) const {
    const ProfileFilter filter = filter_.filter();
    TrialListing listing{.status = parse_status(status_),
                         .top = static_cast<std::size_t>(top_.value_or(0)),
                         .objective = filter.objective};
    std::vector<DeviceIdentity> devices;
    for (const std::string& word : device_words()) {
      std::ranges::copy(devices_named(word, store.devices()), std::back_inserter(devices));
    }
    for (const Lookup& lookup : lookups) {
      const Request request = request_for(lookup);
      const std::vector<Size> sizes = sizes_for(lookup);
      std::vector<TrialListing::Source> own;
      for (const auto& [context, count] : store.contexts(lookup.stored().name)) {
        const bool at_size =
            std::ranges::any_of(sizes, [&](const Size& size) { return has_values(context.size, size); });
        if (count == 0 || !at_size || !filter.allows(context) || std::ranges::count(devices, context.device) == 0)
          continue;
        own.push_back({context, lookup.is_stale(context, request)});
      }
      // The best trials of old source are not the best trials, unless there are no others.
      for (const TrialListing::Source& source : own) {
        const auto replaces = [&](const TrialListing::Source& other) {
          return !other.stale && other.context.device == source.context.device &&
                 other.context.size == source.context.size;
        };
        if (!top_ || !source.stale || std::ranges::none_of(own, replaces)) listing.contexts.push_back(source);
      }
    }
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
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> make_query_command() { return std::make_unique<QueryCommand>(); }

}  // namespace warpfit
