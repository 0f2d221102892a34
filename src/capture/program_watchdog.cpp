#include "capture/program_watchdog.hpp"

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace warpfit::capture {
namespace {

std::multimap<pid_t, pid_t> children_by_parent() {
  std::multimap<pid_t, pid_t> children;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    // "PID (NAME) STATE PARENT ...", where the name may hold anything.
    std::string line;
    std::getline(std::ifstream(entry.path() / "stat"), line, '\0');
    std::istringstream after_name(line.substr(line.rfind(')') + 1));
    char state = 0;
    pid_t parent = 0;
    if (after_name >> state >> parent) children.emplace(parent, std::atoi(line.c_str()));
  }
  return children;
}

std::vector<pid_t> with_descendants(pid_t program) {
  const std::multimap<pid_t, pid_t> children = children_by_parent();
  std::vector<pid_t> family = {program};
  for (std::size_t i = 0; i < family.size(); ++i) {
    const auto [first, last] = children.equal_range(family[i]);
    for (auto child = first; child != last; ++child) family.push_back(child->second);
  }
  return family;
}

bool end_if_late(pid_t program, double limit_s, const std::future<void>& ended) {
  constexpr std::chrono::seconds time_to_clean_up{2};
  if (ended.wait_for(std::chrono::duration<double>(limit_s)) == std::future_status::ready) return false;
  const std::vector<pid_t> family = with_descendants(program);
  kill(program, SIGTERM);
  ended.wait_for(time_to_clean_up);
  for (const pid_t member : family) kill(member, SIGKILL);
  return true;
}

}  // namespace

ProgramWatchdog::ProgramWatchdog(pid_t program, double limit_s) {
  if (limit_s > 0) had_to_end_ = std::async(std::launch::async, end_if_late, program, limit_s, ended_.get_future());
}

bool ProgramWatchdog::stop() {
  ended_.set_value();
  return had_to_end_.valid() && had_to_end_.get();
}

}  // namespace warpfit::capture
