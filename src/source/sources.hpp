// What a kernel's source includes and which names it uses, found without compiling.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/problem.hpp"
#include "device/compiler.hpp"
#include "source/includes.hpp"
#include "source/source_lines.hpp"

namespace warpfit {

// A kernel's source and every file of the user's that compiling it can read. A compile that reads any other file
// fails (see checked_compile), so nothing that shapes a binary can change unseen.
class SourceTree {
 public:
  SourceTree(const KernelSpec& kernel, const SpaceSpec& space);

  // Whether it is written anywhere but in a comment.
  bool mentions(std::string_view name) const;
  // Whether a macro of this name could change the code.
  bool may_use(std::string_view name) const;
  // Whether an #if or one of its kin names it, in which case it must be a macro.
  bool tests_in_a_condition(std::string_view name) const;
  // All that are written, for suggesting the one that was misspelt.
  std::vector<std::string> identifiers() const { return identifiers_in(code_); }
  // Of the content alone, so that moving a project keeps its trials.
  const std::string& hash() const { return hash_; }
  // Completes a program that has its defines: adds the tracked files, and says which defines are parameters.
  void complete(Program& program) const;

 private:
  std::string code_;
  std::string hash_;
  std::string manifest_;
  std::string folder_;
  std::vector<std::string> parameters_;
  bool pastes_tokens_ = false;
  bool has_unknown_words_ = false;  // Macros may get their values from sizes.
};

// What `includes_hash` would hold, for a program that has no problem yet.
std::string reachable_header_hashes(const Program& program);
// The paths in a program's `includes_hash`.
std::vector<std::string> tracked_files(const Program& program);
// A header that no longer is what it was when the program was planned.
std::optional<std::string> changed_header(const Program& program);

}  // namespace warpfit
