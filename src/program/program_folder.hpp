// The folder that belongs to one program: its captured problems, and what its runs showed.
#pragma once

#include <filesystem>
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

// Equal for launches that the injected libraries cannot tell apart.
std::string launch_key(const SeenLaunch& launch);

}  // namespace warpfit::program
