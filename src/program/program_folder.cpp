#include "program/program_folder.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/json.hpp"
#include "system/files.hpp"

namespace warpfit::program {

ProgramFolder::ProgramFolder(const std::string& given, const std::vector<std::string>& command)
    : path_(given.empty() ? std::filesystem::path(command.front()).filename().string() + ".warpfit" : given) {}

bool HeldBack::Entry::is_about(const Profile& profile) const {
  return problem == profile.context.problem && size == profile.context.size && config == profile.best.config;
}

HeldBack::HeldBack(const ProgramFolder& folder) : file_(folder.path() / "held-back.json") {
  if (!std::filesystem::exists(file_)) return;
  const Json list = parse_json(read_text(file_), {file_, 1});
  if (!list.is_array()) throw InputError({file_}, "this is not a list of winners; delete it, and tune again");
  for (const Json& entry : list) {
    entries_.push_back({.problem = text_or_empty(member(entry, "problem")),
                        .size = to_named_values(member(entry, "size")),
                        .config = to_named_values(member(entry, "config")),
                        .reason = text_or_empty(member(entry, "reason"))});
  }
}

std::optional<std::string> HeldBack::reason_for(const Profile& profile) const {
  const auto found = std::ranges::find_if(entries_, [&profile](const Entry& entry) { return entry.is_about(profile); });
  return found == entries_.end() ? std::nullopt : std::optional(found->reason);
}

void HeldBack::hold(const Profile& profile, const std::string& reason) {
  release(profile);
  entries_.push_back({profile.context.problem, profile.context.size, profile.best.config, reason});
}

void HeldBack::release(const Profile& profile) {
  std::erase_if(entries_, [&profile](const Entry& entry) { return entry.is_about(profile); });
}

void HeldBack::save() const {
  if (entries_.empty()) {
    std::filesystem::remove(file_);
    return;
  }
  Json list = Json::array();
  for (const Entry& entry : entries_) {
    list.push_back({{"problem", entry.problem},
                    {"size", json_of(entry.size)},
                    {"config", json_of(entry.config)},
                    {"reason", entry.reason}});
  }
  write_file_atomically(file_, json_text(list, 2) + "\n");
}

}  // namespace warpfit::program
