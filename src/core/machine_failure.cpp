#include "core/machine_failure.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>
#include <system_error>

namespace warpfit {
namespace {

// Another process gives no error number, only the system's text for it, which it prints.
bool mentions_error(std::string_view message, std::span<const int> errors) {
  return std::ranges::any_of(errors, [&](int error) {
    return message.find(std::generic_category().message(error)) != std::string_view::npos;
  });
}

}  // namespace

bool is_machine_failure(Status status, std::string_view message) {
  constexpr std::array of_file_systems = {ENOSPC, EDQUOT, EROFS, EIO, ESTALE, ENFILE};
  // A running configuration can exhaust these by itself, but a compiler lacks them because others hold them.
  constexpr std::array of_resources = {ENOMEM, EMFILE, EAGAIN};
  if (status == Status::ok) return false;
  if (mentions_error(message, of_file_systems)) return true;
  if (status != Status::compile_error) return false;
  // This is how GCC and Clang report that the kernel ended their compiler for lack of memory.
  const bool was_killed = message.find("Killed signal terminated program") != std::string_view::npos ||
                          message.find("unable to execute command: Killed") != std::string_view::npos;
  const bool has_no_temporary_folder = message.find("Cannot create temporary file") != std::string_view::npos ||
                                       message.find("unable to make temporary file") != std::string_view::npos;
  return was_killed || has_no_temporary_folder || mentions_error(message, of_resources);
}

}  // namespace warpfit
