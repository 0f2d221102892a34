// Tells a configuration's failure from the job's, as `tune` does. After a failed step, another configuration runs as a
// witness. If it works, the failure is held against the first. If it fails too, the program or its input is at fault,
// and nothing is held against either.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "online/schedule.hpp"

namespace warpfit::online {

class FailureGuard {
 public:
  // `schedule` outlives it. It gives up once `most_failures` configurations have failed in a row.
  FailureGuard(Schedule& schedule, std::int64_t most_failures) : schedule_(schedule), most_failures_(most_failures) {}

  // While there is one, it runs in place of the schedule's configuration.
  const std::optional<Configuration>& witness() const { return witness_; }
  // Those that have failed since anything last worked, the earliest first.
  const std::vector<Trial>& suspects() const { return suspects_; }
  bool has_given_up() const { return !suspects_.empty() && !witness_; }

  // For configurations in which earlier jobs ended before anything had worked. If one does so again after a witness has
  // run, that is its own fault.
  void call_witness_for(const std::set<std::string>& config_keys);
  void note_failure(const Trial& failed);
  // For a step that worked while there was a witness. It may reject a suspect.
  void note_success();
  // As the job ends with a lone suspect, when other steps have worked.
  void reject_suspect();
  // Forgives the suspects.
  void dismiss();

 private:
  Schedule& schedule_;
  std::int64_t most_failures_;
  std::vector<Trial> suspects_;
  std::optional<Configuration> witness_;
  int witnessed_steps_ = 0;
  // The keys of those that failed together, and the one that worked after them.
  std::set<std::string> forgiven_;
  std::optional<Configuration> survivor_;
};

}  // namespace warpfit::online
