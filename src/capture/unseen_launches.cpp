#include "capture/unseen_launches.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "capture/static_runtime.hpp"
#include "system/files.hpp"

namespace warpfit::capture {
namespace {

namespace fs = std::filesystem;

// NVIDIA's own libraries hold a static runtime too, and their users cannot change that.
bool is_nvidias_library(const std::string& path) {
  constexpr std::array names = {"libcublas",   "libcudnn",    "libcufft", "libcurand", "libcusolver",
                                "libcusparse", "libcutensor", "libnccl",  "libnpp",    "libnvjpeg"};
  const std::string file = fs::path(path).filename();
  return std::ranges::any_of(names, [&file](const char* name) { return file.starts_with(name); });
}

bool is_opencl_loader(const std::string& path) {
  return fs::path(path).filename().string().starts_with("libOpenCL") && fs::is_regular_file(path);
}

// A loader that has layers holds the name of the variable that lists them.
bool has_layers(const std::string& loader) { return read_file(loader).find("OPENCL_LAYERS") != std::string::npos; }

std::string loader_advice(const std::string& loader) {
  constexpr std::array usual_places = {"/usr/lib/x86_64-linux-gnu/libOpenCL.so.1",
                                       "/usr/lib/aarch64-linux-gnu/libOpenCL.so.1", "/usr/lib64/libOpenCL.so.1",
                                       "/usr/lib/libOpenCL.so.1"};
  const std::string fault = fmt::format("the OpenCL loader {} has no layers, so its launches cannot be seen", loader);
  for (const char* other : usual_places) {
    if (!is_opencl_loader(other) || !has_layers(other)) continue;
    return fmt::format("{}. Set LD_PRELOAD={}, which has them and finds the same drivers", fault, other);
  }
  return fault + ". Install ocl-icd 2.3 or later, and name its libOpenCL.so.1 in LD_PRELOAD";
}

}  // namespace

std::optional<std::string> what_hides_launches(const SpoolFolder& spool) {
  std::vector<std::string> loaders;
  for (const std::string& path : spool.loaded_objects()) {
    if (!is_nvidias_library(path) && links_cuda_statically(path)) return static_runtime_advice(path);
    if (is_opencl_loader(path)) loaders.push_back(path);
  }
  // Once its user has followed the advice, a program may load both.
  if (!loaders.empty() && std::ranges::none_of(loaders, has_layers)) return loader_advice(loaders.front());
  return std::nullopt;
}

std::string why_no_launch_was_seen(const SpoolFolder& spool) {
  return what_hides_launches(spool).value_or(
      "no launch was seen. warpfit sees launches through an OpenCL loader that has layers, such as ocl-icd 2.3, "
      "and through a shared CUDA or HIP runtime, but not through the driver's API");
}

}  // namespace warpfit::capture
