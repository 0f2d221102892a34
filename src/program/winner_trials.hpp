// Tries the stored winners in the program, and acts on the judgement: a winner that breaks it is withdrawn from the
// store, and one that changes its output or slows it is held back.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "program/judge.hpp"
#include "program/repeated_program.hpp"
#include "program/summary.hpp"
#include "program/winners.hpp"

namespace warpfit::program {

class WinnerTrials : private JudgedProgram {
 public:
  // All three outlive it. `kernels` are those that the program launches with this input.
  WinnerTrials(const RepeatedProgram& program, const std::vector<capture::KernelUse>& kernels,
               const Environment& environment)
      : program_(program), kernels_(kernels), environment_(environment) {}

  // Winners that were held back get a new trial.
  Speedup judge_stored_winners(const ProgramFolder& folder, const std::string& db, HeldBack& held_back,
                               const JudgeSettings& settings);

  // Afterwards: how many of the kernel's launches are replaced, or why none is.
  void describe(const capture::KernelUse& kernel, KernelSummary& summary) const;

 private:
  FinishedRun run_with(const WinnerSet& winners) override;
  FinishedRun run_delayed() override { return program_.run_delayed(); }

  bool is_made_with_this_input(const SeenLaunch& launch) const;
  void act_on(const Rejection& rejection, Store& store, HeldBack& held_back);
  std::string why_not_replaced(const capture::KernelUse& kernel, const KernelSummary& summary) const;

  const RepeatedProgram& program_;
  const std::vector<capture::KernelUse>& kernels_;
  const Environment& environment_;
  Winners winners_;
  std::map<std::string, std::string> rejected_;              // The reason, by a kernel's code.
  std::vector<capture::KernelSubstitutions> substitutions_;  // With the winners that are kept.
};

}  // namespace warpfit::program
