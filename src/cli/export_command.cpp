#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cli/common_options.hpp"
#include "cli/output.hpp"
#include "cli/store_options.hpp"
#include "core/text.hpp"
#include "core/verified.hpp"
#include "db/unverified.hpp"
#include "exports/selection.hpp"
#include "system/files.hpp"

namespace warpfit {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const ExportFormat& format : export_formats()) names.push_back(format.name);
  return names;
}

std::map<std::string, std::string> parse_renames(const std::vector<std::string>& options,
                                                 const std::vector<ExportedProblem>& problems) {
  Configuration parameters;
  for (const ExportedProblem& problem : problems) parameters = parameters.with(problem.lookup->record().defaults);
  std::map<std::string, std::string> renames;
  for (const std::string& item : options.empty() ? options : split(join(options, ","), ',')) {
    const std::vector<std::string> sides = split(item, '=');
    if (sides.size() != 2 || trim(sides[1]).empty()) throw InputError("--rename takes P=NAME, not '" + item + "'");
    const std::string parameter(trim(sides[0]));
    if (parameters.find(parameter) == nullptr) {
      throw InputError("--rename: " + unknown_name("parameter", parameter, parameters.names()));
    }
    renames[parameter] = trim(sides[1]);
  }
  return renames;
}

// What a problem that was never tuned exports: its defaults.
Lookup untuned(const Problem& problem) {
  ProblemRecord record{.name = problem.name,
                       .location = problem.location,
                       .default_size = problem.size,
                       .defaults = problem.space.defaults()};
  return Lookup({.name = problem.name, .recorded = std::move(record), .cpu_size = problem.cpu_size});
}

using Content = ExportFormat::Content;

// What is stale or untuned in the exported file. --strict refuses each of these.
std::vector<std::string> weaknesses_of(const ExportedProblem& problem, Content content) {
  const bool lists_profiles = content == Content::listing && !problem.sizes_given && !problem.profiles.empty();
  const bool holds_selections =
      content != Content::records && !lists_profiles && (content != Content::snapshot || problem.profiles.empty());
  const bool holds_profiles =
      content == Content::table || content == Content::records || content == Content::snapshot || lists_profiles;
  std::vector<std::string> found;
  std::vector<const Profile*> mentioned;
  for (const Selection& selection : holds_selections ? problem.selections : std::vector<Selection>()) {
    const std::string subject = problem.name() + ", for " + selection.basis;
    const Answer& answer = selection.answer;
    if (answer.stale) found.push_back(subject + ": the profile is stale, because " + answer.stale_reason);
    if (answer.match == MatchKind::defaults) found.push_back(subject + ": no profile applies, so it gets its defaults");
    if (answer.profile != nullptr) mentioned.push_back(answer.profile);
  }
  std::size_t stale = 0;
  std::string example;
  for (const Profile& profile : holds_profiles ? problem.profiles : std::vector<Profile>()) {
    const auto is_this = [&](const Profile* other) {
      return other->context == profile.context && other->objective == profile.objective;
    };
    const Answer answer = problem.lookup->describe(profile);
    if (!answer.stale || std::ranges::any_of(mentioned, is_this) || ++stale > 1) continue;
    const Context& context = profile.context;
    example = fmt::format("the profile of {}{} is stale, because {}", context.device.name,
                          context.size.empty() ? "" : " at " + context.size.text(), answer.stale_reason);
  }
  if (stale > 0) {
    found.push_back(problem.name() + ": " + example +
                    (stale > 1 ? fmt::format(" ({} more are stale too)", stale - 1) : ""));
  }
  return found;
}

// What the user should know of the exported configurations, though it is no reason to refuse them.
void report_caveats(const ExportedProblem& problem, Content content) {
  bool unverified =
      content != Content::selections && content != Content::kernel && std::ranges::any_of(problem.profiles, is_online);
  for (const Selection& selection : problem.selections) {
    const Answer& answer = selection.answer;
    unverified = unverified || rests_on_online(*problem.lookup, answer);
    for (const std::string& line : split(answer.reason, '\n')) {
      if (answer.match != MatchKind::exact && line.starts_with("passed over")) notice(problem.name() + ": " + line);
    }
    if (answer.match == MatchKind::defaults && !problem.filter.allows_fallbacks() &&
        !problem.filter.objective.empty()) {
      notice(fmt::format("`warpfit tune` and `warpfit import` store such a profile when they are given --objective {}",
                         shell_quote(problem.filter.objective)));
    }
  }
  if (unverified) notice(problem.name() + ": " + std::string(unverified_remark));
}

class ExportCommand : public Command {
 public:
  void declare(Options& options) override {
    options.list("PROBLEM", "", problems_, "A stored problem's name or file. Default: all of them");
    options.choice("--as", format_, format_names(), "The format. Default: by the extension of -o");
    options.text("-o,--output", "FILE", output_, "Left untouched if it would not change. Default: standard output");
    declare_db(options, db_);
    options.list("--device", "D", devices_, "A stored name, an architecture or a device of this machine. Repeatable");
    options.list("--size", "K=V,...", sizes_, "The size to look up. Repeatable");
    options.list("--rename", "P=NAME", renames_, "Give a parameter your code's own name for it. Repeatable");
    options.flag("--or-defaults", or_defaults_, "Export a problem's defaults where it has not been tuned yet");
    options.flag("--strict", strict_, "Fail, and write nothing, if the export would be stale or untuned");
    filter_.declare(options);
  }

  int run() override {
    const ExportFormat format = chosen_format();
    if (output_ == "-") output_.clear();
    if (format.content == ExportFormat::Content::snapshot && output_.empty() && isatty(STDOUT_FILENO) != 0) {
      throw InputError("--as " + format.name + " is not text, so name a file with -o");
    }
    refuse_to_overwrite(db_, "the store itself");

    const TemporaryFolder scratch;
    const Store store = or_defaults_ && !fs::exists(db_) ? Store::open_for_writing(scratch / "empty.db", notice)
                                                         : Store::open_for_reading(db_);
    Export what{.store = store, .output = output_, .notice = notice};
    for (Lookup& lookup : lookups(store, format.content)) what.problems.push_back(select(store, std::move(lookup)));
    if (what.problems.empty()) throw JobError(db_ + " holds no problem to export; run `warpfit tune` first");
    what.renames = parse_renames(renames_, what.problems);

    const std::string content = format.write(what);
    std::vector<std::string> weaknesses;
    for (const ExportedProblem& problem : what.problems) {
      report_caveats(problem, format.content);
      std::ranges::move(weaknesses_of(problem, format.content), std::back_inserter(weaknesses));
    }
    if (strict_ && !weaknesses.empty()) {
      throw JobError(join(weaknesses, "\n") + "\n--strict refuses that, so nothing was written. Run `warpfit tune`.");
    }
    std::ranges::for_each(weaknesses, notice);
    write(content);
    return 0;
  }

 private:
  ExportFormat chosen_format() const {
    const std::string extension = lower_case(fs::path(output_).extension().string());
    for (ExportFormat& format : export_formats()) {
      if (format_.empty() ? std::ranges::count(format.extensions, extension) > 0 : format.name == format_)
        return format;
    }
    throw InputError("say which format, with --as " + join(format_names(), "|"));
  }

  void refuse_to_overwrite(const std::string& path, const std::string& description) const {
    if (std::error_code missing; fs::equivalent(path, output_, missing)) {
      throw InputError(fmt::format("-o {} is {}, which would be lost", output_, description));
    }
  }

  std::vector<Lookup> lookups(const Store& store, Content content) const {
    std::vector<Lookup> found;
    std::vector<std::string> stored;
    const std::vector<ProblemRecord> records = store.problems();
    for (const std::string& word : problems_) {
      if (or_defaults_ && std::ranges::count(records, problem_name(word), &ProblemRecord::name) == 0) {
        found.push_back(untuned(load_problem(word)));
      } else {
        stored.push_back(word);
      }
    }
    if (stored.empty() && !problems_.empty()) return found;
    for (const std::string& name : stored_problems(store, stored)) {
      // A kernel is exported from the problem's file, so that file counts even if only the name was given.
      if (content == Content::kernel)
        stored.push_back(std::ranges::find(records, name, &ProblemRecord::name)->location);
      found.push_back(held_lookup(store, name, stored, strict_));
    }
    return found;
  }

  ExportedProblem select(const Store& store, Lookup&& stored) const {
    const auto lookup = std::make_shared<const Lookup>(std::move(stored));
    ExportChoice choice{.filter = filter_.filter()};
    for (const std::string& word : devices_) {
      if (lower_case(word) != "all") choice.devices.push_back(devices_named(word, store, *lookup));
    }
    if (!sizes_.empty()) {
      for (const Size& size : parse_sizes(sizes_)) choice.sizes.push_back(size_to_look_up(*lookup, size));
    }
    ExportedProblem problem = select_for_export(store, lookup, choice);

    // The file may have moved since it was tuned, so one named now goes first.
    const std::string location = file_among(problems_, problem.name()).value_or(lookup->record().location);
    refuse_to_overwrite(location, "the problem's file");
    problem.load = [location, name = problem.name()] {
      if (location.empty()) throw InputError(name + " is a recording, and has no problem file or source");
      return load_problem(location);
    };
    return problem;
  }

  void write(const std::string& content) const {
    if (output_.empty()) return fmt::print("{}", content);
    // A new time stamp would rebuild whatever depends on the file.
    const bool same = fs::is_regular_file(output_) && fs::file_size(output_) == content.size() &&
                      read_file(output_, content.size()) == content;
    if (!same) write_file_atomically(output_, content);
  }

  std::vector<std::string> problems_;
  std::string format_;
  std::string output_;
  std::string db_;
  std::vector<std::string> devices_;
  std::vector<std::string> sizes_;
  std::vector<std::string> renames_;
  bool or_defaults_ = false;
  bool strict_ = false;
  FilterOptions filter_;
};

}  // namespace

std::unique_ptr<Command> make_export_command() { return std::make_unique<ExportCommand>(); }

}  // namespace warpfit
