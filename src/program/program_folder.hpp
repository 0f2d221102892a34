// The folder that belongs to one program: its captured problems, and what its runs showed.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/problem.hpp"

namespace warpfit::program {

class ProgramFolder {
 public:
  // `given` is --dir. If it is empty, the folder is NAME.warpfit, after the program's file.
  ProgramFolder(const std::string& given, const std::vector<std::string>& command);

  const std::filesystem::path& path() const { return path_; }
  // Variants that are ready to substitute. They can all be built again.
  std::filesystem::path built_winners() const { return path_ / ".winners"; }

 private:
  std::filesystem::path path_;
};

// Launches that the program was worse off with replaced. No winner is used for them until one passes in the program, so
// none can slip in from another size. The winners stay in the store, since a patch may still use them.
class HeldBack {
 public:
  // Throws InputError if the folder's list is damaged.
  explicit HeldBack(const ProgramFolder& folder);

  std::optional<std::string> reason_for(const SeenLaunch& launch) const;
  void hold(const SeenLaunch& launch, const std::string& reason);
  void release(const SeenLaunch& launch);
  void save() const;

 private:
  std::filesystem::path file_;
  std::map<std::string, std::string> reasons_;  // By launch_key().
};

// Equal for launches that the injected libraries cannot tell apart.
std::string launch_key(const SeenLaunch& launch);

}  // namespace warpfit::program
