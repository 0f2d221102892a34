// Judges winners by the whole program: it must still work, print the same results, and be no slower.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/outcome.hpp"
#include "program/output_change.hpp"
#include "program/speedup.hpp"

namespace warpfit::program {

// Positions in the caller's list of winners, rising.
using WinnerSet = std::vector<std::size_t>;

struct FinishedRun {
  double wall_ms = 0;
  std::optional<Outcome> failure;  // It crashed, hung, ended with an error or failed the user's check.
  OutputLines lines;
};

// The program, as far as judging needs it.
class JudgedProgram {
 public:
  virtual ~JudgedProgram() = default;

  // With none, it is the user's own program.
  virtual FinishedRun run_with(const WinnerSet& winners) = 0;
  // The same but for a pause at each launch, so that only the lines that report times differ.
  virtual FinishedRun run_delayed(const WinnerSet& winners) = 0;
};

struct Rejection {
  enum class Cause : std::uint8_t {
    failure,               // The program fails with this winner, and works without it.
    intermittent_failure,  // It failed once with these winners, and none could be blamed.
    other_output,
    slower,
  };

  std::size_t winner = 0;
  Cause cause = Cause::failure;
  std::string reason;
  Status status = Status::wrong_result;  // Of a failure.
};

struct Judgement {
  WinnerSet kept;
  std::vector<Rejection> rejections;
  Speedup speedup;  // With those that are kept.
};

struct JudgeSettings {
  // False where the user's own check says what is right.
  bool compares_output = true;
  // After this much time in the program's runs, a comparison ends as soon as it has the fewest pairs.
  double seconds = 0;
};

// The last run that it makes is a right one, so the files that the program leaves behind are right too. Throws JobError
// if the program fails with no winner.
Judgement judge(JudgedProgram& program, std::size_t winner_count, const JudgeSettings& settings);

}  // namespace warpfit::program
