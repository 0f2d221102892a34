#include "core/error.hpp"

#include "core/spelling.hpp"
#include "core/text.hpp"

namespace warpfit {

std::string Place::prefix() const {
  if (file.empty()) return "";
  return line > 0 ? file + ":" + std::to_string(line) + ": " : file + ": ";
}

std::string unknown_name(std::string_view what, std::string_view name, const std::vector<std::string>& known) {
  constexpr std::size_t longest_shown = 200;
  constexpr std::size_t most_listed = 16;
  name = name.substr(0, longest_shown);
  std::string message = "unknown " + std::string(what) + " '" + std::string(name) + "'";

  const std::string* nearest = nearest_spelling(name, known);
  if (nearest != nullptr) return message + "; did you mean '" + *nearest + "'?";
  if (known.empty()) return message;
  std::vector<std::string> listed = known;
  if (listed.size() > most_listed) {
    listed.resize(most_listed);
    listed.emplace_back("...");
  }
  return message + "; known: " + join(listed, ", ");
}

}  // namespace warpfit
