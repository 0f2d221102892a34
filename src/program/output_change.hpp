// How a program's output differs with winners in place: lines that it no longer prints, and lines that it now adds.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace warpfit::program {

// In no order, since threads and ranks print in none.
using OutputLines = std::multiset<std::string>;

// A line is lost if every plain run printed it, and no substituted run did. Added lines are told by their wording, that
// is without their numbers, since a warning may quote other numbers each time: every substituted run printed more lines
// of that wording than any plain run.
class OutputChange {
 public:
  void add_plain_run(const OutputLines& lines);
  void add_substituted_run(const OutputLines& lines);

  // These need at least one run of each kind.
  bool has_lost_lines() const { return !lost_lines().empty(); }
  bool has_added_lines() const { return !added_wordings().empty(); }

  // A line such as "took 1.2 s" is lost for the best of reasons, and "too fast to time" is added for it. Whatever a
  // delay changes too, or takes back, is about time and no longer counts.
  void excuse_by_delayed_plain_run(const OutputLines& lines);
  void excuse_by_delayed_substituted_run(const OutputLines& lines);

  // Completes "the program ...". Nothing if these lines show none of the change.
  std::optional<std::string> shown_by(const OutputLines& lines) const;
  // Likewise, for the substituted runs that were added. There must be a change.
  std::string text() const;

 private:
  using CountByWording = std::map<std::string, std::size_t>;

  std::vector<std::string> lost_lines() const;
  std::set<std::string> added_wordings() const;
  std::size_t most_plain(const std::string& wording) const;

  std::optional<OutputLines> in_every_plain_;
  std::set<std::string> in_any_substituted_;
  OutputLines last_substituted_;
  CountByWording most_in_plain_;
  std::optional<CountByWording> fewest_in_substituted_;
};

}  // namespace warpfit::program
