#include "source/placeholders.hpp"

#include <functional>

#include "core/text.hpp"

namespace warpfit {
namespace {

std::string expand(std::string_view text, const std::function<std::string(std::string_view)>& value_of) {
  std::string result;
  while (!text.empty()) {
    const std::size_t close = text.front() == '{' ? text.find_first_of("{}", 1) : std::string_view::npos;
    if (close != std::string_view::npos && text[close] == '}' && is_identifier(text.substr(1, close - 1))) {
      result += value_of(text.substr(1, close - 1));
      text.remove_prefix(close + 1);
    } else {
      result += text.front();
      text.remove_prefix(text.starts_with("{{") || text.starts_with("}}") ? 2 : 1);
    }
  }
  return result;
}

}  // namespace

std::vector<std::string> placeholders_in(std::string_view text) {
  std::vector<std::string> names;
  expand(text, [&names](std::string_view name) { return names.emplace_back(name); });
  return names;
}

std::string fill_placeholders(std::string_view text, const NamedValues& values) {
  return expand(text, [&values](std::string_view name) { return values.at(name).text(); });
}

std::vector<std::string> fill_placeholders(const std::vector<std::string>& texts, const NamedValues& values) {
  std::vector<std::string> filled;
  filled.reserve(texts.size());
  for (const std::string& text : texts) filled.push_back(fill_placeholders(text, values));
  return filled;
}

}  // namespace warpfit
