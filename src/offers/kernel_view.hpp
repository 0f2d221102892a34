// What libclang says of a problem's kernel, as the user wrote it and at the default configuration.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "workload/kernel_programs.hpp"

namespace warpfit {

// It is the kernel of the problem's first launch.
class KernelView {
 public:
  KernelView(const Problem& problem, const DeviceInfo& device);

  // Null if libclang cannot read the kernel, and why_unread() then says why.
  const KernelDefinition* definition() const;
  const KernelSignature* signature() const;
  std::string why_unread() const;

  const std::string& kernel() const { return program_.kernels.front(); }
  const SourceTree& sources() const { return programs_.sources(); }
  // Of any template in the user's files.
  bool is_template_parameter(const std::string& name) const {
    return declarations_->template_parameters.contains(name);
  }
  // The value that the problem's [defines] or -D options give a macro.
  std::optional<std::string> given_macro(const std::string& name) const;
  // The integer that a macro comes to at the end of the source.
  std::optional<std::int64_t> evaluate_macro(const std::string& name) const;

 private:
  KernelPrograms programs_;
  Program program_;
  std::shared_ptr<const Declarations> declarations_;
};

// "k<Pair<int, 2>, 4>" has two.
std::vector<std::string> template_arguments_in(const std::string& kernel);

}  // namespace warpfit
