// Tries the stored winners in the program, and acts on the judgement: a winner that breaks it is withdrawn from the
// store, and one that changes its output or slows it is held back.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "program/judge.hpp"
#include "program/repeated_program.hpp"
#include "program/summary.hpp"
#include "program/verdicts.hpp"
#include "program/winners.hpp"

namespace warpfit::program {

class WinnerTrials : private JudgedProgram {
 public:
  // All three outlive it. `kernels` are those that the program launches with this input.
  WinnerTrials(const RepeatedProgram& program, const std::vector<capture::KernelUse>& kernels,
               const Environment& environment)
      : program_(program), kernels_(kernels), environment_(environment) {}

  // Winners that were held back get a new trial.
  Speedup judge_stored_winners(const ProgramFolder& folder, const std::string& db, Verdicts& verdicts,
                               const JudgeSettings& settings);

  // Afterwards: how many of the kernel's launches are replaced, or why none is.
  void describe(const capture::KernelUse& kernel, KernelSummary& summary) const;

 private:
  FinishedRun run_with(const WinnerSet& winners) override;
  FinishedRun run_delayed(const WinnerSet& winners) override;

  std::vector<const Replacement*> replacements_of(const WinnerSet& winners) const;
  std::vector<capture::BundleRow> rows_to_try(const WinnerSet& winners) const;
  void note_used_rows(const WinnerSet& winners);
  void pass(const Winner& winner, Verdicts& verdicts) const;
  bool is_made_with_this_input(const SeenLaunch& launch) const;
  void act_on(const Rejection& rejection, Store& store, Verdicts& verdicts);
  std::string why_not_replaced(const capture::KernelUse& kernel, const KernelSummary& summary) const;

  const RepeatedProgram& program_;
  const std::vector<capture::KernelUse>& kernels_;
  const Environment& environment_;
  Winners winners_;
  std::map<std::string, std::string> rejected_;              // The reason, by a kernel's code.
  std::vector<capture::KernelSubstitutions> substitutions_;  // With the winners that are kept.
  // The set that ran last, and what all its runs covered: the integers of each replacement that was used, by its key.
  WinnerSet last_tried_;
  std::map<std::string, std::vector<capture::RangeGuard>> covered_;
};

}  // namespace warpfit::program
