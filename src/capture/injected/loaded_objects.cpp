#include "capture/injected/loaded_objects.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <span>
#include <system_error>

#include "capture/injected/spool.hpp"
#include "capture/protocol.hpp"

namespace warpfit::capture {
namespace {

// The dynamic loader gives the program itself an empty name.
std::string object_path(const std::string& name) {
  std::error_code removed;
  const std::string path = std::filesystem::canonical(name.empty() ? "/proc/self/exe" : name, removed);
  return removed ? name : path;
}

bool is_part_of_runtime(const std::string& object) {
  const std::string file = std::filesystem::path(object).filename();
  return file.starts_with("warpfit-capture-") || file.starts_with("libOpenCL");
}

}  // namespace

std::optional<PlaceInObject> place_of(const void* address) {
  Dl_info symbol{};
  link_map* object = nullptr;
  if (dladdr1(address, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) return std::nullopt;
  return PlaceInObject{object_path(object->l_name), reinterpret_cast<std::uint64_t>(address) - object->l_addr};
}

std::vector<PlaceInObject> callers_outside_runtime() {
  constexpr int most_frames = 48;
  std::array<void*, most_frames> frames{};
  const auto count = static_cast<std::size_t>(backtrace(frames.data(), most_frames));
  std::vector<PlaceInObject> callers;
  for (const void* return_address : std::span(frames).first(count)) {
    // The instruction that is returned to may belong to the next line.
    const std::optional<PlaceInObject> call = place_of(static_cast<const char*>(return_address) - 1);
    if (!call) continue;
    // What comes before our last frame is a sanitizer's, or another layer's.
    if (is_part_of_runtime(call->object)) {
      callers.clear();
    } else {
      callers.push_back(*call);
    }
  }
  return callers;
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* list) {
        if (object->dlpi_name[0] != '\0') static_cast<std::vector<std::string>*>(list)->emplace_back(object->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

void report_loaded_objects() {
  if (request().task == Task::none) return;
  const int programs_errno = errno;
  std::string paths = object_path("") + '\0';
  for (const std::string& library : loaded_libraries()) paths += library + '\0';
  try {
    SpoolFile(request().file(objects_file), O_WRONLY | O_CREAT | O_APPEND).write(paths);
  } catch (const std::system_error&) {
    // The list only improves a message.
  }
  errno = programs_errno;
}

}  // namespace warpfit::capture
