// The workload of a problem file or a T1 file: declared buffers and a list of launches.
#pragma once

#include <string>
#include <vector>

#include "data/buffer_layout.hpp"
#include "data/known_types.hpp"
#include "workload/kernel_programs.hpp"
#include "workload/workload.hpp"

namespace warpfit {

class KernelWorkload : public Workload {
 public:
  // Throws InputError for buffers or a default launch that cannot be made at this size.
  explicit KernelWorkload(const Instance& instance);

  Plan plan(const Configuration& config) const override;
  std::vector<Program> reference_programs() const override;
  std::unique_ptr<Fixture> prepare(Device& device, Stream& stream, Modules reference) const override;
  bool has_large_buffers() const override { return has_large_buffers_; }
  std::vector<std::string> notices() const override;

  const KernelSpec& spec() const { return spec_; }
  const Configuration& defaults() const { return defaults_; }
  // What expressions see: sizes, `device.*` and parameters.
  NamedValues scope(const Configuration& config) const { return constants_.with(config); }
  // The [[reference]] launches, or else the ordinary ones.
  const std::vector<LaunchSpec>& reference_launches() const;
  // One for each launch, with the values of its template arguments.
  std::vector<std::string> kernel_names(const std::vector<LaunchSpec>& launches, const Configuration& config) const;
  BufferLayout layout(const BufferSpec& buffer, const NamedValues& scope) const;
  // The types for checking and laying out this configuration's arguments. Reading the source can take seconds, so they
  // are the default configuration's unless a struct is passed, whose layout a parameter could change.
  KnownTypes types_for(const Configuration& config) const;

 private:
  std::vector<PlannedLaunch> planned_launches(const std::vector<LaunchSpec>& launches,
                                              const Configuration& config) const;

  KernelSpec spec_;
  NamedValues constants_;
  Configuration defaults_;
  KernelPrograms programs_;
  KnownTypes buffer_types_;  // All variants share their buffers, so these are the default configuration's.
  bool has_large_buffers_ = true;
};

// Of everything in a problem of kernels, but its space, that could change a trial.
std::string kernel_fingerprint(const KernelSpec& kernel, const SpaceSpec& space);

}  // namespace warpfit
