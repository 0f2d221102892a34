#include "online/step_marker.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <utility>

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

// Many programs take the winner once more after their last step, and leave through exit(0) with the tuner still open.
struct StepMarker::ExitRule {
  std::string path;
  std::atomic<bool> is_excused = false;

  // The handler cannot be withdrawn, so it holds only a weak pointer.
  static void apply(int status, void* argument) {
    const std::unique_ptr<std::weak_ptr<ExitRule>> held(static_cast<std::weak_ptr<ExitRule>*>(argument));
    const std::shared_ptr<ExitRule> rule = held->lock();
    if (rule && rule->is_excused && status == 0) unlink(rule->path.c_str());
  }
};

StepMarker::StepMarker(const std::string& store_path, const std::string& search)
    : folder_(store_path + "-steps"), path_(fmt::format("{}/{}-XXXXXX", folder_, search)) {
  std::error_code ignored;
  std::filesystem::create_directory(folder_, ignored);
  file_ = Descriptor(mkostemp(path_.data(), O_CLOEXEC));
  flock(file_.number(), LOCK_EX);
  read_earlier(search);
}

StepMarker::~StepMarker() {
  if (!is_marked_) disarm();
  rmdir(folder_.c_str());
}

void StepMarker::read_earlier(const std::string& search) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, ignored)) {
    const std::string marker = entry.path();
    const bool is_of_this_search = entry.path().filename().string().starts_with(search);
    if (!is_of_this_search || marker == path_ || is_in_use(marker)) continue;
    std::ifstream file(marker);
    std::string text;
    std::getline(file, text, '\0');
    if (const std::optional<Incident> incident = Incident::parse(text)) {
      earlier_[incident->point].push_back(*incident);
      earlier_files_.emplace(incident->point, marker);
    } else {
      unlink(marker.c_str());  // That job died between steps.
    }
  }
}

void StepMarker::forget(const Point& point) {
  const auto [first, last] = earlier_files_.equal_range(point);
  for (auto file = first; file != last; ++file) unlink(file->second.c_str());
  earlier_files_.erase(point);
  earlier_.erase(point);
}

void StepMarker::forget_all() {
  for (const auto& file : std::exchange(earlier_files_, {})) unlink(file.second.c_str());
  earlier_.clear();
}

// The kernel keeps what a process has written when it dies, so neither of these waits for the disk.
void StepMarker::mark(const Incident& incident) {
  if (job_is_about_to_end()) {
    clear();
    return;
  }
  const std::string line = incident.text();
  std::ignore = pwrite(file_.number(), line.c_str(), line.size() + 1, 0);
  is_marked_ = true;
  excuse_clean_exit(incident.kind == Incident::Kind::died_as_winner);
}

void StepMarker::clear() {
  if (std::exchange(is_marked_, false)) std::ignore = pwrite(file_.number(), "", 1, 0);
}

void StepMarker::excuse_clean_exit(bool is_excused) {
  if (is_excused && !exit_rule_) {
    exit_rule_ = std::make_shared<ExitRule>();
    exit_rule_->path = path_;
    on_exit(ExitRule::apply, new std::weak_ptr<ExitRule>(exit_rule_));
  }
  if (exit_rule_) exit_rule_->is_excused = is_excused;
}

void StepMarker::disarm() const {
  if (file_.number() >= 0) unlink(path_.c_str());
}

}  // namespace warpfit::online
