// On PoCL a winner's image is a compiled object, and the first link in a process takes half a second. So the OpenCL
// layer hands back the executable that it linked, and later runs are given that instead.
#pragma once

#include <vector>

#include "capture/bundle.hpp"
#include "capture/spool_folder.hpp"

namespace warpfit::capture {

// Each image that an earlier run linked is replaced by its executable.
std::vector<BundleRow> with_linked_images(std::vector<BundleRow> rows);

// After a run with these rows, as they were before with_linked_images().
void keep_linked_images(const SpoolFolder& spool, const std::vector<BundleRow>& rows);

}  // namespace warpfit::capture
