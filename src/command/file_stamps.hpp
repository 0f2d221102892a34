// Finds out which files a step of a whole program wrote, by looking at them before and after.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace warpfit {

using Paths = std::set<std::string>;

// It changes with every write, also one that puts the old modification time back. Empty if the file is gone.
std::string write_stamp(const std::string& path);

// The files and folders that these arguments name, also after a '=' or in a shell's command, whether or not they exist.
Paths paths_named_by(const std::vector<std::string>& arguments, const std::string& folder);

class FileStamps {
 public:
  // Of the files in and below `places`. It returns only once a new write is sure to get another stamp.
  explicit FileStamps(Paths places);

  Paths written_since() const;
  // False where there were too many files to look at them all.
  bool is_complete() const { return before_.is_complete; }

 private:
  struct Listing {
    std::map<std::string, std::string> stamps;
    bool is_complete = true;
    double unsettled_s = 0;  // How long a write could still get the stamp that the newest file has.
  };

  Listing list() const;

  Paths places_;
  Listing before_;
};

}  // namespace warpfit
