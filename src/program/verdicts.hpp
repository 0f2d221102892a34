// What the program's own runs have shown of its winners. `tune` keeps it in the program's folder, and `run` obeys it.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "program/program_folder.hpp"
#include "program/winners.hpp"

namespace warpfit::program {

struct Verdict {
  enum class Kind : std::uint8_t {
    passed,     // The program ran well with this very winner.
    held_back,  // It did not, or `tune -- PROGRAM` found the winner and has not tried it.
    // The user tuned the captured problem as a file, and so chose to do without the program's runs.
    tuned_as_file,
  };

  Kind kind = Kind::tuned_as_file;
  std::string reason;                         // Why it is held back.
  std::vector<capture::RangeGuard> integers;  // The values with which it passed.
};

class Verdicts {
 public:
  // Throws InputError if one of the folder's lists is damaged.
  Verdicts(const ProgramFolder& folder, const std::string& db);

  Verdict on(const Replacement& replacement) const;

  // Before a search. Whatever it stores for the launch must then pass before it is used, however the search ends.
  void await(const SeenLaunch& launch);
  // After the searches: only these launches have a winner that may still be waiting.
  void await_only(const std::vector<SeenLaunch>& launches);

  // No winner is used for the launch until one passes, so none can slip in from another size. The winner stays in the
  // store, since a patch may still use it.
  void hold(const SeenLaunch& launch, const std::string& reason);
  // A hold that also forgets any earlier pass.
  void reject(const SeenLaunch& launch, const std::string& reason);
  // The program's runs went well, but made no launch that the winner could replace, so only an earlier pass counts.
  void leave_untried(const Replacement& replacement);
  // The values are added to those with which the same winner passed before.
  void pass(const Replacement& replacement, std::vector<capture::RangeGuard> integers);

  void save() const;

 private:
  struct Pass {
    std::string winner;  // Replacement::key.
    std::vector<capture::RangeGuard> integers;
  };

  void read_held_back();
  void read_judged();
  const Pass* pass_of(const Replacement& replacement) const;

  std::filesystem::path held_back_file_;
  std::filesystem::path judged_file_;
  std::string store_;  // As seen from the folder, so that the two may move together.
  // All three by launch_key().
  std::map<std::string, std::string> held_back_;
  std::map<std::string, Pass> passed_;
  std::map<std::string, std::set<std::string>> awaited_;  // For each store, since each has its own winners.
};

// Widens each guard by the values that `more` has for the same integer.
void include_values(std::vector<capture::RangeGuard>& guards, const std::vector<capture::RangeGuard>& more);

}  // namespace warpfit::program
