// The program and the libraries that make up this process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace warpfit::capture {

struct PlaceInObject {
  std::string object;     // An absolute path.
  std::uint64_t address;  // As that file counts it, wherever it was loaded.
};

std::optional<PlaceInObject> place_of(const void* address);

// The call instructions that led here, from the innermost outward, without those in warpfit and the OpenCL loader.
std::vector<PlaceInObject> callers_outside_runtime();

// As the dynamic loader names them.
std::vector<std::string> loaded_libraries();

// Adds the program and its libraries to the spool's list.
void report_loaded_objects();

}  // namespace warpfit::capture
