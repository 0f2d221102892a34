// warpfit query: the profiles in the store, or the one that answers for a device and size, or the trials.

#include "answers/current_lookup.hpp"
#include "cli/common_options.hpp"
#include "cli/filter_options.hpp"
#include "cli/output.hpp"
#include "cli/query_output.hpp"
#include "core/compilers.hpp"
#include "core/objective.hpp"
#include "core/text.hpp"

namespace warpfit {
namespace {

class QueryCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.list("PROBLEM", "PROBLEM", problems_, "A stored name or a problem file. Default: all in the store");
    declare_db(options, db_);
    options.list("--device,--arch", "D", devices_, "A label, a stored name or an architecture. Default: all stored");
    options.list("--size", "K=V,...", sizes_, "The size to look up; with --trials, a filter. Repeatable");
    filter_.declare(options);
    options.text("--driver", "VERSION", driver_, "Flag profiles made with another driver as stale");
    declare_allow_stale(options, allow_stale_);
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
    const Query query = read_query(store);
    check_filters(store, query);

    if (listing_trials) {
      if (list_trials(store, query) == 0) throw JobError(db_ + " has no such trials");
      return 0;
    }
    const AnswerListing listing = list_answers(store, query, notice);
    print_answers(listing.rows, format_, explain_);
    if (listing.rows.empty())
      throw JobError(db_ + " has no such profile; `warpfit tune` makes one, and resumes a run that was cut off");
    return listing.has_gap ? 1 : 0;
  }

 private:
  Query read_query(const Store& store) const {
    const bool has_version = compiler_kind(filter_.compiler) != filter_.compiler;
    Query query{.names_problems = !problems_.empty(),
                .devices = devices_,
                .sizes = sizes_.empty() ? std::vector<Size>() : parse_sizes(sizes_),
                .request = {.filter = filter_.filter(),
                            .driver = driver_,
                            .compiler = has_version ? filter_.compiler : "",
                            .allow_stale = allow_stale_}};
    for (const std::string& name : stored_problems(store, problems_)) {
      query.lookups.push_back(current_lookup(store, name, problems_, {.notice = notice}));
    }
    return query;
  }

  std::size_t list_trials(const Store& store, const Query& query) const {
    TrialListing listing{.status = parse_status(status_),
                         .top = static_cast<std::size_t>(top_.value_or(0)),
                         .objective = query.request.filter.objective};
    for (const std::string& text : front_.empty() ? std::vector<std::string>() : split(front_, ',')) {
      listing.front.push_back(Objective::parse(text));
    }
    choose_contexts(listing, store, query);
    return print_trials(store, listing, format_);
  }

  std::vector<std::string> problems_;
  std::string db_;
  std::vector<std::string> devices_;
  std::vector<std::string> sizes_;
  FilterOptions filter_;
  std::string driver_;
  bool allow_stale_ = false;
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
