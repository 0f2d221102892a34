// Notices a build that has no effect, so that one program is not timed under the names of many configurations.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "command/file_stamps.hpp"
#include "core/problem.hpp"

namespace warpfit {

class BuildEffects {
 public:
  // `command` outlives it.
  BuildEffects(const CommandSpec& command, std::function<void(const std::string&)> notice);

  // After a build that succeeded, given its command line and that of the run, as they were filled in. `before` is from
  // just before it. Throws JobError if the program is plainly still that of the last build.
  void note(const std::vector<std::string>& build, const std::vector<std::string>& run, const FileStamps& before);

 private:
  struct Build {
    std::string line;
    Paths programs;
  };

  Paths built_programs(const std::vector<std::string>& run) const;
  std::string content_hash(const Paths& programs) const;
  void warn_once(const std::string& text);

  const CommandSpec& command_;
  std::function<void(const std::string&)> notice_;
  Paths not_built_;
  std::optional<Build> last_;
  std::map<std::string, std::string> line_by_content_;
  bool has_warned_ = false;
};

}  // namespace warpfit
