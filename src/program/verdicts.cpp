#include "program/verdicts.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/json.hpp"
#include "system/files.hpp"

namespace warpfit::program {
namespace {

constexpr const char* untried_reason =
    "its winner has not been tried in the program yet; `warpfit tune` with the same input does that";

[[noreturn]] void refuse_damaged_list(const std::filesystem::path& file) {
  throw InputError({file}, "this is not a table of launches; delete it, and tune again");
}

Json guard_json(const capture::RangeGuard& guard) {
  return {{"argument", guard.argument},   {"offset", guard.offset},         {"bytes", guard.bytes},
          {"lowest", guard.range.lowest}, {"highest", guard.range.highest}, {"stride", guard.range.stride}};
}

capture::RangeGuard guard_from(const Json& json) {
  return {.argument = json.at("argument"),
          .offset = json.at("offset"),
          .bytes = json.at("bytes"),
          .range = {.lowest = json.at("lowest"), .highest = json.at("highest"), .stride = json.at("stride")}};
}

}  // namespace

Verdicts::Verdicts(const ProgramFolder& folder, const std::string& db)
    : held_back_file_(folder.path() / "held-back.json"),
      judged_file_(folder.path() / "judged.json"),
      store_(std::filesystem::proximate(db, folder.path())) {
  if (std::filesystem::exists(held_back_file_)) read_held_back();
  if (std::filesystem::exists(judged_file_)) read_judged();
}

void Verdicts::read_held_back() {
  const Json reasons = parse_json(read_text(held_back_file_), {held_back_file_, 1});
  if (!reasons.is_object()) refuse_damaged_list(held_back_file_);
  for (const auto& entry : reasons.items()) held_back_[entry.key()] = text_or_empty(entry.value());
}

void Verdicts::read_judged() try {
  const Json judged = parse_json(read_text(judged_file_), {judged_file_, 1});
  awaited_ = judged.at("awaited").get<decltype(awaited_)>();
  for (const auto& entry : judged.at("passed").items()) {
    Pass& pass = passed_[entry.key()];
    pass.winner = entry.value().at("winner").get<std::string>();
    for (const Json& guard : entry.value().at("integers")) pass.integers.push_back(guard_from(guard));
  }
} catch (const Json::exception&) {
  refuse_damaged_list(judged_file_);
}

const Verdicts::Pass* Verdicts::pass_of(const Replacement& replacement) const {
  const auto found = passed_.find(launch_key(replacement.launch));
  return found != passed_.end() && found->second.winner == replacement.key ? &found->second : nullptr;
}

Verdict Verdicts::on(const Replacement& replacement) const {
  const std::string launch = launch_key(replacement.launch);
  if (const auto held = held_back_.find(launch); held != held_back_.end())
    return {.kind = Verdict::Kind::held_back, .reason = held->second};
  if (const Pass* pass = pass_of(replacement)) return {.kind = Verdict::Kind::passed, .integers = pass->integers};
  const bool is_awaited = awaited_.contains(store_) && awaited_.at(store_).contains(launch);
  if (!is_awaited) return {.kind = Verdict::Kind::tuned_as_file};
  return {.kind = Verdict::Kind::held_back, .reason = untried_reason};
}

void Verdicts::await(const SeenLaunch& launch) { awaited_[store_].insert(launch_key(launch)); }

void Verdicts::await_only(const std::vector<SeenLaunch>& launches) {
  std::set<std::string> keys;
  for (const SeenLaunch& launch : launches) keys.insert(launch_key(launch));
  std::erase_if(awaited_[store_], [&keys](const std::string& key) { return !keys.contains(key); });
}

void Verdicts::hold(const SeenLaunch& launch, const std::string& reason) { held_back_[launch_key(launch)] = reason; }

void Verdicts::reject(const SeenLaunch& launch, const std::string& reason) {
  hold(launch, reason);
  passed_.erase(launch_key(launch));
}

void Verdicts::leave_untried(const Replacement& replacement) {
  if (pass_of(replacement) != nullptr) {
    held_back_.erase(launch_key(replacement.launch));
  } else {
    hold(replacement.launch, untried_reason);
  }
}

void Verdicts::pass(const Replacement& replacement, std::vector<capture::RangeGuard> integers) {
  if (const Pass* earlier = pass_of(replacement)) include_values(integers, earlier->integers);
  const std::string launch = launch_key(replacement.launch);
  passed_[launch] = {.winner = replacement.key, .integers = std::move(integers)};
  held_back_.erase(launch);
  awaited_[store_].erase(launch);
}

void Verdicts::save() const {
  Json passed = Json::object();
  for (const auto& [launch, pass] : passed_) {
    Json integers = Json::array();
    for (const capture::RangeGuard& guard : pass.integers) integers.push_back(guard_json(guard));
    passed[launch] = {{"winner", pass.winner}, {"integers", std::move(integers)}};
  }
  // A hold outweighs a pass, so it is lifted last.
  write_file_atomically(judged_file_, json_text({{"awaited", awaited_}, {"passed", std::move(passed)}}, 2) + "\n");
  if (held_back_.empty()) {
    std::filesystem::remove(held_back_file_);
  } else {
    write_file_atomically(held_back_file_, json_text(Json(held_back_), 2) + "\n");
  }
}

void include_values(std::vector<capture::RangeGuard>& guards, const std::vector<capture::RangeGuard>& more) {
  for (capture::RangeGuard& guard : guards) {
    for (const capture::RangeGuard& other : more) {
      if (other.argument == guard.argument && other.offset == guard.offset) guard.range.include(other.range);
    }
  }
}

}  // namespace warpfit::program
