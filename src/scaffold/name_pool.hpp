// The names that a draft gives its sizes and buffers.
#pragma once

#include <map>
#include <set>
#include <string>

namespace warpfit::scaffold {

// Hands out each name once, and none that an expression or `args` gives another meaning.
class NamePool {
 public:
  void reserve(const std::string& name) { taken_.insert(name); }
  std::string take(std::string wanted);
  // The same name again, to whoever wants it for the same thing.
  std::string take_for(const std::string& wanted, const std::string& thing);

 private:
  std::set<std::string> taken_;
  std::map<std::pair<std::string, std::string>, std::string> shared_;
};

}  // namespace warpfit::scaffold
