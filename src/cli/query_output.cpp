#include "cli/query_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/effects_summary.hpp"
#include "cli/output.hpp"
#include "core/compilers.hpp"
#include "core/text.hpp"
#include "core/verified.hpp"
#include "db/rank.hpp"
#include "db/unverified.hpp"

namespace warpfit {
namespace {

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

std::string name_of(const DeviceIdentity& device) {
  return !device.name.empty() ? device.name : !device.arch.empty() ? device.arch : device.backend;
}

std::string number(const std::optional<double>& value, const std::string& format) {
  if (!value) return "";
  return format == "csv" ? Value(*value).text() : short_number(*value);
}

std::optional<double> time_of(const Outcome& outcome) {
  return outcome.ok() ? std::optional(outcome.time_ms) : std::nullopt;
}

std::optional<double> speedup_of(const Profile& profile) {
  if (!profile.baseline || !profile.baseline->outcome.ok() || profile.best.outcome.time_ms <= 0) return std::nullopt;
  return profile.baseline->outcome.time_ms / profile.best.outcome.time_ms;
}

// The profile whose figures belong to the answer. There is none if the problem has since gained or lost a parameter.
const Profile* timed_profile(const Answer& answer) { return answer.was_run ? answer.profile : nullptr; }

// The device and size are those of the profile that answered, to which the time belongs.
Context context_of(const QueryRow& row) {
  if (row.answer.profile != nullptr) return row.answer.profile->context;
  return {.problem = row.lookup->stored().name, .device = row.asked_device, .size = row.answer.size};
}

Json json_of(const Context& context, const Configuration& config) {
  return {{"problem", context.problem},
          {"device", name_of(context.device)},
          {"size", warpfit::json_of(context.size)},
          {"config", warpfit::json_of(config)}};
}

void add_conditions(Json& json, const Context& context) {
  json["compiler"] = context.compiler;
  json["timing"] = context.timing;
  json["origin"] = to_string(context.origin);
  json["verified"] = is_verified(context);
  json["arch"] = context.device.arch;
  json["units"] = context.device.units;
  json["driver"] = context.driver;
}

std::string describe(const Outcome& outcome) {
  if (!outcome.ok()) return std::string(to_string(outcome.status));
  std::string text = short_number(outcome.time_ms) + " ms";
  if (outcome.samples_ms.size() > 1) {
    const Interval interval = median_interval(outcome.samples_ms);
    text += fmt::format(" ({} to {}, {} samples)", short_number(interval.low), short_number(interval.high),
                        outcome.samples_ms.size());
  }
  for (const auto& [name, value] : outcome.metrics) {
    text += fmt::format(", {} {}", value.is_number() ? short_number(value.as_double()) : value.text(), name);
  }
  return outcome.throttled ? text + ", on a throttled device" : text;
}

std::vector<std::string> evidence_lines(const Profile& profile) {
  const Evidence& evidence = profile.evidence;
  std::vector<std::string> lines;
  if (evidence.passed_perturbed_data) lines.emplace_back("it was also right on perturbed data");
  if (!evidence.why_no_perturbed_data.empty()) {
    lines.push_back("it could not be checked on perturbed data: " + evidence.why_no_perturbed_data);
  }
  std::vector<std::string> sizes;
  sizes.reserve(evidence.other_sizes.size());
  for (const Size& size : evidence.other_sizes) sizes.push_back(size.text());
  if (!sizes.empty()) lines.push_back("it was also right at " + join(sizes, "; "));
  if (evidence.reach == Reach::unchecked && is_verified(profile.context)) lines.emplace_back("no other size was tried");
  return lines;
}

Json json_of(const Evidence& evidence) {
  const auto text_or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json sizes = Json::array();
  for (const Size& size : evidence.other_sizes) sizes.push_back(warpfit::json_of(size));
  return {{"passed_perturbed_data", evidence.passed_perturbed_data},
          {"why_no_perturbed_data", text_or_null(evidence.why_no_perturbed_data)},
          {"reach", to_string(evidence.reach)},
          {"why_own_size", text_or_null(evidence.why_own_size)},
          {"other_sizes", std::move(sizes)}};
}

Json json_of(const std::vector<Refusal>& refusals) {
  Json list = Json::array();
  for (const Refusal& refusal : refusals) {
    list.push_back(
        {{"candidate", refusal.candidate}, {"reason", to_string(refusal.objection)}, {"detail", refusal.detail}});
  }
  return list;
}

std::vector<std::string> explanation(const Answer& answer) {
  std::vector<std::string> lines = split(answer.explanation(), '\n');
  if (const Fallback* fallback = answer.fallback) {
    lines.push_back(
        fmt::format("portability score {:.4f}, worst slowdown {:.2f}x", fallback->score, fallback->worst_slowdown));
  }
  if (timed_profile(answer) == nullptr) return lines;
  const Profile& profile = *answer.profile;
  lines.push_back(
      fmt::format("best of {} trials by {}: {}", profile.trials, profile.objective, describe(profile.best.outcome)));
  if (profile.baseline)
    lines.push_back("default " + profile.baseline->config.text() + ": " + describe(profile.baseline->outcome));
  if (const std::optional<double> speedup = speedup_of(profile)) {
    const std::optional<Interval>& range = profile.speedup_interval;
    lines.push_back(fmt::format("speed-up {:.2f}x{}, {} noise", *speedup,
                                range ? fmt::format(" ({:.2f} to {:.2f})", range->low, range->high) : "",
                                profile.significant ? "beyond" : "within"));
  }
  std::ranges::move(evidence_lines(profile), std::back_inserter(lines));
  if (const std::optional<SizeLimit>& limit = answer.size_limit) {
    lines.push_back(fmt::format("at other sizes it is passed over ({}): {}", to_string(limit->elsewhere.objection),
                                limit->elsewhere.detail));
  }
  const Context& context = profile.context;
  std::string conditions = context.timing + " timing";
  if (!context.compiler.empty()) conditions += ", compiler " + context.compiler;
  if (!context.driver.empty()) conditions += ", driver " + context.driver;
  lines.push_back(conditions + ", stored " + profile.created);
  return lines;
}

Json json_of(const QueryRow& row, bool explain) {
  const Answer& answer = row.answer;
  const Profile* profile = answer.profile;
  Json json = json_of(context_of(row), answer.config);
  const Profile* timed = timed_profile(answer);
  json["time_ms"] = timed != nullptr ? or_null(time_of(timed->best.outcome)) : Json();
  json["match"] = to_string(answer.match);
  json["stale"] = answer.is_stale();
  for (const char* key : {"objective", "compiler", "timing", "origin"}) json[key] = nullptr;
  if (profile != nullptr) {
    json["objective"] = profile->objective;
    add_conditions(json, profile->context);
    json["metrics"] = warpfit::json_of(timed != nullptr ? timed->best.outcome.metrics : NamedValues());
    json["speedup"] = timed != nullptr ? or_null(speedup_of(*timed)) : Json();
    json["significant"] = timed != nullptr && timed->significant;
    json["trials"] = profile->trials;
    json["created"] = profile->created;
    json["evidence"] = json_of(profile->evidence);
  }
  if (answer.is_stale()) json["why_stale"] = answer.staleness.text();
  for (const Staleness::Reason& reason : answer.staleness.reasons())
    json["changes"].push_back(to_string(reason.change));
  if (!answer.passed_over.empty()) json["passed_over"] = json_of(answer.passed_over);
  if (const Fallback* fallback = answer.fallback) {
    json["objective"] = "time";
    json["score"] = fallback->score;
    json["worst_slowdown"] = fallback->worst_slowdown;
  }
  if (answer.match != MatchKind::exact) {
    json["asked"] = {{"device", name_of(row.asked_device)}, {"size", warpfit::json_of(answer.size)}};
  }
  if (explain) json["explanation"] = explanation(answer);
  return json;
}

std::vector<std::string> csv_row(const QueryRow& row) {
  const Answer& answer = row.answer;
  const Context context = context_of(row);
  std::vector<std::string> cells{context.problem, name_of(context.device), context.size.text(), answer.config.text()};
  const Profile* timed = timed_profile(answer);
  const bool found = answer.profile != nullptr;
  cells.insert(
      cells.end(),
      {timed != nullptr ? number(time_of(timed->best.outcome), "csv") : "", std::string(to_string(answer.match)),
       Value(answer.is_stale()).text(), found ? answer.profile->objective : "", context.compiler, context.timing,
       found ? std::string(to_string(context.origin)) : "", timed != nullptr ? number(speedup_of(*timed), "csv") : ""});
  return cells;
}

// What tells a profile from the usual one of its device and size.
std::string notes_on(const Answer& answer) {
  std::vector<std::string> notes;
  if (answer.is_stale()) notes.emplace_back("stale");
  if (answer.fallback != nullptr)
    notes.push_back(fmt::format("worst slowdown {:.2f}x", answer.fallback->worst_slowdown));
  if (const Profile* profile = answer.profile) {
    const Context& context = profile->context;
    if (context.origin != Origin::measured) notes.emplace_back(to_string(context.origin));
    if (context.is_online()) {
      notes.emplace_back("online, unverified");
    } else if (context.origin == Origin::measured && mode_rank(context) > 0) {
      notes.push_back(context.timing + ", " + compiler_kind(context.compiler));
    }
    if (context.is_emulated()) notes.emplace_back("an emulator's time");
    if (answer.size_limit) notes.emplace_back("verified sizes only");
    if (profile->objective != "time") notes.push_back(profile->objective);
  }
  return join(notes, ", ");
}

std::vector<std::string> table_row(const QueryRow& row) {
  const Profile* profile = timed_profile(row.answer);
  const std::optional<double> speedup = profile != nullptr ? speedup_of(*profile) : std::nullopt;
  const std::string notes = notes_on(row.answer);
  const Context context = context_of(row);
  return {context.problem,
          name_of(context.device),
          context.size.text(),
          profile != nullptr ? number(time_of(profile->best.outcome), "table") : "",
          speedup ? fmt::format("{:.2f}x", *speedup) : "",
          std::string(to_string(row.answer.match)) + (notes.empty() ? "" : " (" + notes + ")"),
          row.answer.config.text(" ")};
}

// A line a trial, as they are read: there may be millions.
std::size_t print_trials_as_json(const Store& store, const TrialListing& listing) {
  std::size_t count = 0;
  fmt::print("[");
  for (const TrialListing::Source& source : listing.contexts) {
    const Context& context = source.context;
    visit_trials(store, listing, source, [&](const Trial& trial) {
      Json json = json_of(context, trial.config);
      json["status"] = to_string(trial.outcome.status);
      json["time_ms"] = or_null(time_of(trial.outcome));
      json["stale"] = is_stale_trial(source, trial);
      add_conditions(json, context);
      json["metrics"] = warpfit::json_of(trial.outcome.metrics);
      json["cut_short"] = trial.outcome.cut_short;
      if (!trial.outcome.message.empty()) json["message"] = trial.outcome.message;
      fmt::print("{}\n  {}", count++ == 0 ? "" : ",", json_text(json, -1));
    });
  }
  fmt::print("{}]\n", count == 0 ? "" : "\n");
  return count;
}

std::size_t print_trials_as_csv(const Store& store, const TrialListing& listing) {
  std::size_t count = 0;
  // A header alone is one line, so this prints as it reads.
  const auto print_line = [](std::vector<std::string> cells) { print_table({.header = std::move(cells)}, "csv"); };
  print_line(
      {"problem", "device", "size", "config", "status", "time_ms", "stale", "compiler", "timing", "origin", "metrics"});
  for (const TrialListing::Source& source : listing.contexts) {
    const Context& context = source.context;
    visit_trials(store, listing, source, [&](const Trial& trial) {
      const Outcome& outcome = trial.outcome;
      print_line({context.problem, context.device.name, context.size.text(), trial.config.text(),
                  std::string(to_string(outcome.status)), number(time_of(outcome), "csv"),
                  Value(is_stale_trial(source, trial)).text(), context.compiler, context.timing,
                  std::string(to_string(context.origin)), outcome.metrics.text()});
      ++count;
    });
  }
  return count;
}

std::string remark_on(const Outcome& outcome) {
  constexpr std::size_t longest = 100;
  if (!outcome.ok()) return outcome.message.substr(0, std::min(outcome.message.find('\n'), longest));
  std::vector<std::string> remarks;
  for (const auto& [name, value] : outcome.metrics) {
    if (value.is_number()) remarks.push_back(short_number(value.as_double()) + " " + name);
  }
  if (outcome.cut_short) remarks.emplace_back("cut short");
  return join(remarks, ", ");
}

std::size_t print_trials_as_tables(const Store& store, const TrialListing& listing) {
  std::size_t count = 0;
  for (const TrialListing::Source& source : listing.contexts) {
    const Context& context = source.context;
    Table table{.header = {"config", "status", "time_ms", ""}};
    StudyBuilder study;
    study.begin_case({}, context);
    visit_trials(store, listing, source, [&](const Trial& trial) {
      if (listing.top == 0 && listing.front.empty()) study.add(trial);
      table.rows.push_back({trial.config.text(" "), std::string(to_string(trial.outcome.status)),
                            number(time_of(trial.outcome), "table"), remark_on(trial.outcome)});
      if (std::string& remark = table.rows.back().back(); !source.stale && is_stale_trial(source, trial)) {
        remark.insert(0, remark.empty() ? "stale" : "stale, ");
      }
    });
    if (table.rows.empty()) continue;
    std::vector<std::string> notes{std::string(to_string(context.origin)), context.timing, context.compiler,
                                   source.stale ? "stale" : "", context.is_online() ? "unverified" : ""};
    std::erase(notes, "");
    print_text(fmt::format("{}{} on {}{} ({})", count == 0 ? "" : "\n", context.problem, context.device.name,
                           context.size.empty() ? "" : " at " + context.size.text(), join(notes, ", ")));
    print_table(table, "table");
    print_effects(std::move(study).finish());
    count += table.rows.size();
  }
  return count;
}

}  // namespace

void print_answers(const std::vector<QueryRow>& rows, const std::string& format, bool explain) {
  if (format == "json") {
    Json all = Json::array();
    for (const QueryRow& row : rows) all.push_back(json_of(row, explain));
    print_json(all);
  } else if (format == "csv") {
    Table table{.header = {"problem", "device", "size", "config", "time_ms", "match", "stale", "objective", "compiler",
                           "timing", "origin", "speedup"}};
    if (explain) table.header.emplace_back("explanation");
    for (const QueryRow& row : rows) {
      table.rows.push_back(csv_row(row));
      if (explain) table.rows.back().push_back(join(explanation(row.answer), "; "));
    }
    print_table(table, format);
  } else if (explain) {
    for (const QueryRow& row : rows) {
      const Answer& answer = row.answer;
      print_text(fmt::format("{}{} on {}{}: {}\n  {}\n  {}", &row == rows.data() ? "" : "\n", row.lookup->stored().name,
                             name_of(row.asked_device), answer.size.empty() ? "" : " at " + answer.size.text(),
                             to_string(answer.match), answer.config.text(" "), join(explanation(answer), "\n  ")));
    }
  } else if (!rows.empty()) {
    Table table{.header = {"problem", "device", "size", "time_ms", "speed-up", "match", "config"}};
    for (const QueryRow& row : rows) table.rows.push_back(table_row(row));
    print_table(table, format);
  }
  for (const QueryRow& row : rows) {
    const Refusal* stale = row.answer.stale_candidate();
    if (stale != nullptr && !explain) notice(row.lookup->stored().name + ": " + stale->text());
  }
  const auto is_unverified = [](const QueryRow& row) { return rests_on_online(*row.lookup, row.answer); };
  if (std::ranges::any_of(rows, is_unverified)) notice("online profiles: " + std::string(unverified_remark));
}

std::size_t print_trials(const Store& store, const TrialListing& listing, const std::string& format) {
  if (format == "json") return print_trials_as_json(store, listing);
  return format == "csv" ? print_trials_as_csv(store, listing) : print_trials_as_tables(store, listing);
}

}  // namespace warpfit
