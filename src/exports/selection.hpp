// Which of a problem's stored results an export is of.
#pragma once

#include <vector>

#include "exports/export.hpp"

namespace warpfit {

struct ExportChoice {
  std::vector<std::vector<DeviceIdentity>> devices;  // For each --device, those that it means.
  std::vector<Size> sizes;                           // For each --size, its overrides.
  ProfileFilter filter;
};

// Leaves `load` for the caller to set.
ExportedProblem select_for_export(const Store& store, std::shared_ptr<const Lookup> lookup, const ExportChoice& choice);

}  // namespace warpfit
