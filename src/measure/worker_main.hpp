// The worker's side: answers requests until its parent goes.
#pragma once

#include <memory>
#include <string>

#include "device/backend.hpp"
#include "workload/workload.hpp"

namespace warpfit {

using WorkloadFactory = std::unique_ptr<Workload> (*)(const Instance&);

// `scratch` is a folder that is removed if the parent dies.
[[noreturn]] void worker_main(const std::string& scratch, const Backends& backends, WorkloadFactory make_workload);

}  // namespace warpfit
