// Where each parameter of a problem is written in the user's own files, if that is certain.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "patch/own_files.hpp"
#include "workload/kernel_programs.hpp"

namespace warpfit::patch {

struct Placement {
  enum class Kind : std::uint8_t { launch_only, constant, template_argument, launch_bounds, constant_arguments };

  Kind kind = Kind::launch_only;
  std::vector<ConstantDefinition> constants;
  std::vector<SourceSpan> template_arguments;
  std::optional<Value> written;  // The value that the source has now, where it has one.
  std::string where;             // "solver.cu:12", if it has such a place.
  std::string obstacle;          // Why a patch cannot set it, as a clause. Empty if one can.
};

class Placements {
 public:
  explicit Placements(const Instance& instance);

  const Placement& of(const std::string& parameter) const { return placements_.at(parameter); }
  // What the user's program runs now: the defaults, but for the values that its source has.
  Configuration present() const;
  // In the user's own files. The configuration may differ from present() only in parameters that have no obstacle.
  std::vector<SourceEdit> edits_for(const Configuration& config) const;

  // Where the source launches its kernels, as "file:line".
  std::vector<std::string> launch_places() const;
  const OwnFiles& own_files() const { return own_files_; }

 private:
  Placement place(const Parameter& parameter) const;
  Placement place_constant(const Parameter& parameter) const;
  Placement place_template_argument(const Parameter& parameter) const;
  Placement place_launch_bounds() const;
  std::string obstacle_to(const ConstantDefinition& constant, const Declarations& declarations) const;
  std::string obstacle_at(const std::optional<SourceSpan>& span) const;
  std::string other_block_in_source() const;
  std::string other_default_at_another_size() const;
  bool has_block_that_follows_size() const;

  const Instance& instance_;
  const KernelSpec& kernel_;
  KernelPrograms programs_;
  Program program_;
  OwnFiles own_files_;
  std::shared_ptr<const Declarations> declarations_;
  std::map<std::string, Placement> placements_;
};

}  // namespace warpfit::patch
