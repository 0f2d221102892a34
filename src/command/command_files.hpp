// The files that decide when a whole program's results are stale, and a watch on them during a run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/problem.hpp"

namespace warpfit {

struct CommandFile {
  std::string path;
  std::optional<std::string> name_in_folder;  // For a file below a folder that `inputs` names.
};

// The programs and scripts that the commands name and the build does not make, then the `inputs`, then the
// headers and libraries that these lead to. The order is part of stored fingerprints.
std::vector<CommandFile> command_files(const CommandSpec& command);

// Results are filed under the fingerprint from the start of the run, so they must come from those very files.
class CommandFileWatch {
 public:
  explicit CommandFileWatch(const CommandSpec& command);

  // Throws JobError if a file's content is not what it was. A file is read only if it has been written since.
  void require_unchanged() const;

 private:
  struct Watched {
    std::string path;
    std::string stamp;
    std::string hash;
  };

  std::vector<Watched> files_;
};

}  // namespace warpfit
