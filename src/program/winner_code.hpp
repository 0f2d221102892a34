// The code of the winners. It is kept in the program's folder, so that `run` usually opens no device and no compiler.
#pragma once

#include <filesystem>
#include <optional>

#include "capture/bundle.hpp"
#include "core/records.hpp"
#include "device/device_info.hpp"
#include "program/replacement.hpp"
#include "tune/environment.hpp"

namespace warpfit::program {

// Equal for rows that would launch the same code in the same way. The row has no image yet.
std::string winner_key(const capture::BundleRow& row, const Size& size, const Profile& profile);

class WinnerCode {
 public:
  WinnerCode(std::filesystem::path folder, Environment environment)
      : folder_(std::move(folder)), environment_(std::move(environment)) {}

  // Gives the row the image of the profile's winner at that size. It gets none where the winner is the program's own
  // kernel in another launch. It loses the range guards of integers that the code only computes with. Throws JobError
  // if the code that was verified cannot be built here.
  void add_to(capture::BundleRow& row, const ProgramProblem& captured, const Size& size, const Profile& profile) const;

 private:
  void build_into(capture::BundleRow& row, const ProgramProblem& captured, const Size& size,
                  const Profile& profile) const;

  std::filesystem::path folder_;
  Environment environment_;
};

}  // namespace warpfit::program
