#include "frontend/front_end_process.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cstdlib>

#include "frontend/parse_job.hpp"
#include "system/files.hpp"
#include "system/process.hpp"

namespace warpfit {
namespace {

constexpr std::string_view front_end_argument = "--front-end";
// The heaviest template libraries parse in under half a minute.
constexpr double parse_timeout_s = 300;

std::atomic<bool>& serves_front_end() {
  static std::atomic<bool> serves = false;
  return serves;
}

frontend::ParseResult unavailable_result(std::string why) { return {.declarations = {.unavailable = std::move(why)}}; }

frontend::ParseResult parse_here(const frontend::ParseJob& job) {
  try {
    return frontend::parse_with_libclang(job);
  } catch (const std::exception& error) {
    return unavailable_result(error.what());
  }
}

}  // namespace

void serve_front_end(int argc, char** argv) {
  serves_front_end() = true;
  if (argc != 4 || argv[1] != front_end_argument) return;
  write_file_atomically(argv[3],
                        frontend::encode(parse_here(frontend::decode<frontend::ParseJob>(read_file(argv[2])))));
  std::_Exit(0);
}

frontend::ParseResult frontend::run_parse_job(const ParseJob& job) {
  if (!serves_front_end()) return parse_here(job);
  try {
    const TemporaryFolder folder;
    write_file_atomically(folder / "job", encode(job));
    const ProcessResult child =
        run_process({"/proc/self/exe", std::string(front_end_argument), folder / "job", folder / "result"},
                    {.timeout_s = parse_timeout_s});
    if (child.timed_out) return unavailable_result(fmt::format("libclang took over {} s", parse_timeout_s));
    if (!child.ok()) return unavailable_result(fmt::format("libclang failed with exit status {}", child.exit_code));
    return decode<ParseResult>(read_file(folder / "result"));
  } catch (const std::runtime_error& error) {
    return unavailable_result(error.what());
  }
}

}  // namespace warpfit
