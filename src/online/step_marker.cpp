#include "online/step_marker.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <map>

namespace warpfit::online {
namespace {

// Slurm ends a job at its time limit with a signal that most programs do not handle. A step that began this close to
// the limit is taken to have been ended by it.
constexpr std::time_t last_seconds_of_a_job = 120;

bool job_is_about_to_end() {
  const char* end = std::getenv("SLURM_JOB_END_TIME");
  return end != nullptr && std::abs(std::atoll(end) - std::time(nullptr)) < last_seconds_of_a_job;
}

bool is_in_use(const std::string& marker) {
  const Descriptor file(open(marker.c_str(), O_RDWR | O_CLOEXEC));
  return flock(file.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace

StepMarker::StepMarker(const std::string& store_path, std::string search)
    : folder_(store_path + "-steps"), search_(std::move(search)), path_(fmt::format("{}/{}-XXXXXX", folder_, search_)) {
  std::error_code ignored;
  std::filesystem::create_directory(folder_, ignored);
  file_ = Descriptor(mkostemp(path_.data(), O_CLOEXEC));
  flock(file_.number(), LOCK_EX);
}

StepMarker::~StepMarker() {
  if (!in_step_) disarm();
  rmdir(folder_.c_str());
}

std::vector<std::string> StepMarker::deaths() {
  // A death in a configuration's trial weighs as much as two later ones.
  constexpr int at_fault = 2;
  std::map<std::string, std::pair<int, std::vector<std::string>>> by_key;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, ignored)) {
    const std::string marker = entry.path();
    if (marker == path_ || !entry.path().filename().string().starts_with(search_) || is_in_use(marker)) continue;
    std::ifstream file(marker);
    bool has_worked = false;
    std::string key;
    if (file >> has_worked && std::getline(file.ignore(), key, '\0')) {
      by_key[key].first += has_worked ? 1 : at_fault;
      by_key[key].second.push_back(marker);
    } else {
      evidence_.push_back(marker);  // That job died between steps.
    }
  }
  std::vector<std::string> keys;
  for (const auto& [key, deaths] : by_key) {
    if (deaths.first < at_fault) continue;
    keys.push_back(key);
    evidence_.insert(evidence_.end(), deaths.second.begin(), deaths.second.end());
  }
  return keys;
}

void StepMarker::forget_deaths() {
  for (const std::string& marker : std::exchange(evidence_, {})) unlink(marker.c_str());
}

// The kernel keeps what a process has written when it dies, so neither of these waits for the disk.
void StepMarker::begin_step(const std::string& key, bool has_worked) {
  if (job_is_about_to_end()) return;
  const std::string line = fmt::format("{:d} {}", has_worked, key);
  std::ignore = pwrite(file_.number(), line.c_str(), line.size() + 1, 0);
  in_step_ = true;
}

void StepMarker::end_step() {
  if (std::exchange(in_step_, false)) std::ignore = pwrite(file_.number(), "-", 1, 0);
}

void StepMarker::disarm() const {
  if (file_.number() >= 0) unlink(path_.c_str());
}

}  // namespace warpfit::online
