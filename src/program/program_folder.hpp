// The folder that belongs to one program: its captured problems, and what its runs showed.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/records.hpp"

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

// Winners that are right by every check of their kernel, but that this program is better off without. They stay in the
// store, since another program or a patch may use them.
class HeldBack {
 public:
  // Throws InputError if the folder's list is damaged.
  explicit HeldBack(const ProgramFolder& folder);

  std::optional<std::string> reason_for(const Profile& profile) const;
  void hold(const Profile& profile, const std::string& reason);
  void release(const Profile& profile);
  void save() const;

 private:
  struct Entry {
    std::string problem;
    Size size;
    Configuration config;
    std::string reason;

    bool is_about(const Profile& profile) const;
  };

  std::filesystem::path file_;
  std::vector<Entry> entries_;
};

}  // namespace warpfit::program
