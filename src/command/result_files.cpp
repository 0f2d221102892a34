#include "command/result_files.hpp"

#include <fmt/core.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "system/child.hpp"

namespace warpfit {
namespace {

Paths in_both(const Paths& some, const Paths& others) {
  Paths both;
  std::ranges::set_intersection(some, others, std::inserter(both, both.end()));
  return both;
}

Paths without(const Paths& some, const Paths& others) {
  Paths rest;
  std::ranges::set_difference(some, others, std::inserter(rest, rest.end()));
  return rest;
}

// Which of `files` any process on this machine opens during `action`.
Paths opened_during(const Paths& files, const std::function<void()>& action) {
  const Descriptor events(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  std::multimap<int, std::string> by_watch;
  for (const std::string& file : files)
    by_watch.emplace(inotify_add_watch(events.number(), file.c_str(), IN_OPEN | IN_ONESHOT), file);
  action();

  Paths opened;
  // An event of a watched file carries no name, so each read gives exactly one.
  inotify_event event{};
  while (read(events.number(), &event, sizeof event) > 0) {
    if ((event.mask & IN_OPEN) == 0) continue;
    const auto [first, last] = by_watch.equal_range(event.wd);
    for (auto watch = first; watch != last; ++watch) opened.insert(watch->second);
  }
  return opened;
}

std::string name_of_first(const Paths& files) { return std::filesystem::path(*files.begin()).filename(); }

}  // namespace

bool CheckedFiles::used_a_new_file() const { return !in_both(used, written).empty(); }

CheckedFiles ResultFiles::observe(Paths written, const Paths& named_by_check,
                                  const std::function<void()>& check) const {
  Paths watched = written;
  if (usual_) watched.insert(usual_->written.begin(), usual_->written.end());
  Paths used = opened_during(watched, check);
  used.insert(named_by_check.begin(), named_by_check.end());
  return {.written = std::move(written), .used = std::move(used)};
}

std::optional<std::string> ResultFiles::doubt_about(const CheckedFiles& files) const {
  if (!usual_) return std::nullopt;
  const Paths left_over = without(usual_->written, files.written);
  const Paths left_over_and_used = in_both(left_over, files.used);
  // A check may compare this run's file with the default's, where each configuration writes under a name of its own.
  const bool used_its_own_file = !without(in_both(files.used, files.written), usual_->written).empty();
  if (!left_over_and_used.empty() && !used_its_own_file)
    return fmt::format("the check read {}, which is left from an earlier run", name_of_first(left_over_and_used));

  if (usual_->used_a_new_file() && !files.used_a_new_file()) {
    return fmt::format("the check read nothing that this run wrote, where it usually reads {}",
                       name_of_first(in_both(usual_->used, usual_->written)));
  }
  // A check that only asks whether a file exists does not open it.
  if (!usual_->written.empty() && files.written.empty())
    return fmt::format("the run wrote no file to check, where it usually writes {}", name_of_first(usual_->written));
  return std::nullopt;
}

}  // namespace warpfit
