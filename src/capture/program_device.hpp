// The device that a program's launch ran on, as warpfit's own back ends see it.
#pragma once

#include <map>
#include <string>

#include "measure/probe.hpp"

namespace warpfit::capture {

class ProgramDevices {
 public:
  explicit ProgramDevices(WorkerSettings worker) : worker_(std::move(worker)) {}

  // The one of that name, or else the first of its kind. CUDA and HIP kernels fall to the cpu device where there is no
  // GPU. Throws JobError if nothing can run the kernel.
  DeviceInfo of(const std::string& api, const std::string& name);

 private:
  const Probe& probe(const std::string& backend);

  WorkerSettings worker_;
  std::map<std::string, Probe> probes_;
};

}  // namespace warpfit::capture
