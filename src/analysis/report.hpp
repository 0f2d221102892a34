// The HTML report: the files of page/ with the data written into them. The page draws its own figures.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "analysis/study.hpp"

namespace warpfit {

class Report {
 public:
  // The cases of one problem. Only what the page needs is kept.
  void add(const Study& study);
  // What `tune -- PROGRAM` printed as JSON. The page opens with these.
  void add_program(const nlohmann::ordered_json& summary);
  // One file that loads nothing else; the same for the same studies.
  std::string html() const;

 private:
  // As JSON.
  std::vector<std::string> problems_;
  std::vector<std::string> programs_;
};

}  // namespace warpfit
