// How a configuration reaches a problem's source: as macros, template arguments, options and edits.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "frontend/declarations.hpp"
#include "source/sources.hpp"
#include "workload/workload.hpp"

namespace warpfit {

struct Survey;

class KernelPrograms {
 public:
  explicit KernelPrograms(const Instance& instance);

  // What must be built to run these launches. Throws InputError for a parameter whose edit cannot be made.
  Program program(const std::vector<LaunchSpec>& launches, const Configuration& config) const;
  // The same, with the source as the user wrote it.
  Program unedited_program(const std::vector<LaunchSpec>& launches, const Configuration& config) const;
  // One for each launch, with the values of its template arguments.
  std::vector<std::string> kernel_names(const std::vector<LaunchSpec>& launches, const Configuration& config) const;
  // The parameters and the problem's [defines].
  NamedValues macros(const Configuration& config) const;

  // The signatures of all the problem's kernels, and the types that it names.
  std::shared_ptr<const Declarations> read_types(const Configuration& config) const;
  // Asks libclang about one of this problem's unedited programs, with the macros of the instance's compiler.
  std::shared_ptr<const Declarations> read(Program program, DeclarationRequest request) const;
  // The syntax trees of the kernels and their callees, as this configuration builds them.
  Survey survey(const Configuration& config) const;
  // Makes the compiler of this program refuse it, if it lays out one of the problem's types otherwise than libclang
  // did.
  void add_layout_checks(Program& program) const;

  const SourceTree& sources() const { return sources_; }
  bool names_source_types() const { return !type_names_.empty(); }

 private:
  void choose_template_values();
  std::shared_ptr<const Declarations> read_definitions(const Program& program) const;
  std::vector<SourceEdit> override_edits(const Program& program, const Configuration& config) const;
  std::vector<SourceEdit> change_edits(const Program& program, const std::vector<LaunchSpec>& launches,
                                       const Configuration& config) const;
  Program with_every_kernel(Program program) const;

  KernelSpec spec_;
  std::vector<Parameter> parameters_;
  NamedValues constants_;
  Configuration defaults_;
  SourceTree sources_;
  VendorHeaders vendor_;
  bool knows_compiler_;
  std::vector<std::string> compiler_macros_;
  std::vector<std::string> type_names_;  // Those that only the source can explain.
  std::vector<std::string> not_macros_;  // They shape only the launch, edit the source, or are template arguments.
  std::vector<std::string> withheld_;    // As in Program::withheld_defines.
};

}  // namespace warpfit
