// All that is read from a kernel's source before anything runs.
#pragma once

#include "scaffold/chosen_kernel.hpp"
#include "scaffold/footprint.hpp"
#include "scaffold/kernel_inputs.hpp"
#include "scaffold/launch_site.hpp"
#include "scaffold/name_pool.hpp"

namespace warpfit::scaffold {

// Its parts refer to each other, so it stays where it is made.
struct Subject {
  // Throws InputError where there is no such kernel, or it cannot be read.
  Subject(const DraftRequest& asked, const DeviceInfo& device);
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;

  // `numbers` are the integers that are not to be symbols. The settings are symbols, and so are `more_macros`.
  Footprint trace(const std::map<std::string, double>& numbers, Polynomial::Valuation typical,
                  const NamedValues& more_macros = {}) const;

  const DraftRequest& request;
  ChosenKernel chosen;
  LaunchSite site;
  NamePool names;
  KernelInputs inputs;
  Footprint uses;  // With nearly every integer a symbol, so it shows what each is for.
};

}  // namespace warpfit::scaffold
