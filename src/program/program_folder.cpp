#include "program/program_folder.hpp"

#include <nlohmann/json.hpp>

#include "formats/json.hpp"
#include "system/files.hpp"
#include "system/hash.hpp"

namespace warpfit::program {

ProgramFolder::ProgramFolder(const std::string& given, const std::vector<std::string>& command)
    : path_(given.empty() ? std::filesystem::path(command.front()).filename().string() + ".warpfit" : given) {}

HeldBack::HeldBack(const ProgramFolder& folder) : file_(folder.path() / "held-back.json") {
  if (!std::filesystem::exists(file_)) return;
  const Json reasons = parse_json(read_text(file_), {file_, 1});
  if (!reasons.is_object()) throw InputError({file_}, "this is not a table of launches; delete it, and tune again");
  for (const auto& entry : reasons.items()) reasons_[entry.key()] = text_or_empty(entry.value());
}

std::optional<std::string> HeldBack::reason_for(const SeenLaunch& launch) const {
  const auto found = reasons_.find(launch_key(launch));
  return found == reasons_.end() ? std::nullopt : std::optional(found->second);
}

void HeldBack::hold(const SeenLaunch& launch, const std::string& reason) { reasons_[launch_key(launch)] = reason; }

void HeldBack::release(const SeenLaunch& launch) { reasons_.erase(launch_key(launch)); }

void HeldBack::save() const {
  if (reasons_.empty()) {
    std::filesystem::remove(file_);
  } else {
    write_file_atomically(file_, json_text(Json(reasons_), 2) + "\n");
  }
}

std::string launch_key(const SeenLaunch& launch) {
  Hasher hasher;
  hasher.add(launch.code).add(launch.shape);
  for (const ArgumentValue& size : launch.size_arguments) hasher.add(size.name).add(size.bytes);
  return hasher.hex();
}

}  // namespace warpfit::program
