// Asking the CUDA, HIP or OpenCL driver about the device that a program uses, with none of them linked.
#pragma once

#include <string>

namespace warpfit::runtime {

// Each field is spelt as the tuner stores it.
struct CurrentDevice {
  std::string name;
  std::string arch;
  int units = 0;
  std::string driver;
};

// The host's processor where no driver has a device.
CurrentDevice current_device();
// Of a cl_device_id. It is empty if the driver does not answer.
CurrentDevice opencl_device(void* id);

}  // namespace warpfit::runtime
