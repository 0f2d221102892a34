// A CUDA kernel's code and signature, taken from the PTX in the program that launched it.
#pragma once

#include <string>
#include <vector>

#include "capture/records.hpp"
#include "frontend/declarations.hpp"

namespace warpfit::capture {

// The kernel `symbol`, as the program registered it, with the functions and variables that it reaches. `objects` are
// the program and its libraries. `arch` is the device's, such as "sm_90", or empty where that is not known.
// Throws InputError, with the flag or the package that would mend it, where there is no PTX to be had.
std::string ptx_in_program(const std::vector<std::string>& objects, const std::string& symbol, const std::string& arch);

// PTX often cannot tell a pointer from an integer. To ask what a launch must save, every such value is a pointer.
KernelSignature ptx_signature_to_ask_with(const std::string& ptx, const std::string& symbol);
// Once the launch is saved, it is a pointer if it held a device address.
KernelSignature ptx_signature_as_launched(const std::string& ptx, const LaunchFacts& facts);

}  // namespace warpfit::capture
