#include "capture/captured_sizes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "core/text.hpp"
#include "core/value.hpp"

namespace warpfit::capture {
namespace {

using Factors = std::vector<std::string>;

// Kernels often give each thread a few elements, or a vector.
constexpr std::array<std::int64_t, 5> elements_per_thread = {1, 2, 4, 8, 16};

double product_of(const Factors& keys, const LaunchValues& values) {
  double product = 1;
  for (const std::string& key : keys) product *= static_cast<double>(whole_value(values, key));
  return product;
}

// The first product of one, two or three of the keys that fits.
std::optional<Factors> find_product(Factors keys, const std::function<bool(const Factors&)>& fits) {
  // The search is cubic, and a kernel's sizes are among its first integers.
  constexpr std::size_t most_keys = 24;
  keys.resize(std::min(keys.size(), most_keys));
  std::vector<std::vector<std::size_t>> choices = {{}};
  for (std::size_t next = 0; next < choices.size() && choices[next].size() < 3; ++next) {
    for (std::size_t added = choices[next].empty() ? 0 : choices[next].back() + 1; added < keys.size(); ++added) {
      std::vector<std::size_t> choice = choices[next];
      choice.push_back(added);
      Factors factors;
      for (const std::size_t index : choice) factors.push_back(keys[index]);
      if (fits(factors)) return factors;
      choices.push_back(std::move(choice));
    }
  }
  return std::nullopt;
}

// Whether the launch is the fewest blocks that cover these elements. A number that fills under half of the threads
// would do that by chance.
bool explains_threads(const Factors& factors, std::int64_t per_thread, std::size_t axis, const LaunchValues& values) {
  const auto threads = static_cast<double>(whole_value(values, axis_key("threads", axis)));
  const auto block = static_cast<double>(std::max<std::int64_t>(1, whole_value(values, axis_key("block", axis))));
  const double needed = product_of(factors, values) / static_cast<double>(per_thread);
  return std::ceil(needed / block) * block == threads && 2 * needed > threads;
}

// The integer arguments that set how many threads run, or how long a buffer is. A step's number or a flag does neither.
Factors size_like_integers(const CapturedLaunch& launch, const Factors& integers) {
  const LaunchValues& values = launch.values;
  Factors unused = integers;
  std::erase_if(unused, [&values](const std::string& key) { return whole_value(values, key) < 2; });
  Factors chosen;
  const auto choose = [&](const std::optional<Factors>& factors) {
    for (const std::string& key : factors.value_or(Factors())) {
      if (std::erase(unused, key) > 0) chosen.push_back(key);
    }
    return factors.has_value();
  };
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (const std::int64_t per_thread : elements_per_thread) {
      if (whole_value(values, axis_key("threads", axis)) == 1) break;
      if (choose(find_product(unused, [&](const Factors& f) { return explains_threads(f, per_thread, axis, values); })))
        break;
    }
  }
  for (const CapturedBuffer& buffer : launch.buffers) {
    // Ghost cells and padding make a buffer a little longer than its sizes say.
    constexpr double most_padding = 1.25;
    const auto count = static_cast<double>(whole_value(values, "count " + buffer.name));
    const auto fills = [&](const Factors& f) {
      return product_of(f, values) <= count && count <= most_padding * product_of(f, values);
    };
    // A table of a few values has the same length at every size, and any small integer might match it.
    constexpr double longest_table = 64;
    if (count <= longest_table || find_product(chosen, fills)) continue;
    Factors all = chosen;
    all.insert(all.end(), unused.begin(), unused.end());
    choose(find_product(all, fills));
  }
  Factors in_order = integers;
  std::erase_if(in_order, [&chosen](const std::string& key) { return std::ranges::count(chosen, key) == 0; });
  return in_order;
}

// The threads and the buffers' lengths.
Factors extent_keys(const CapturedLaunch& launch) {
  Factors keys = {axis_key("threads", 0), axis_key("threads", 1), axis_key("threads", 2)};
  for (const CapturedBuffer& buffer : launch.buffers) keys.push_back("count " + buffer.name);
  return keys;
}

std::string size_name_for(const std::string& key, std::set<std::string>& taken) {
  // What an expression would read as something else.
  taken.insert(
      {"i", "if", "in", "is", "or", "and", "not", "else", "for", "device", "math", "time_ms", "True", "False"});
  if (key == axis_key("threads", 0)) return claim_name("threads", taken);
  return claim_name(key.starts_with("define ") ? lower_case(key.substr(key.find(' ') + 1)) : key, taken);
}

}  // namespace

std::int64_t whole_value(const LaunchValues& values, const std::string& key) {
  const auto found = values.find(key);
  const Value value = Value::parse(found == values.end() ? "" : found->second);
  return value.is_int() ? value.as_int() : 0;
}

std::size_t CapturedSizes::add(const CapturedLaunch& launch, std::set<std::string> taken) {
  for (const SizeName& size : names) taken.insert(size.name);
  const auto add_name = [&](const std::string& key) { names.push_back({size_name_for(key, taken), key}); };
  for (const Factors* integers : {&launch.integers, &launch.integer_macros}) {
    if (names.empty()) std::ranges::for_each(size_like_integers(launch, *integers), add_name);
  }
  if (names.empty()) add_name(axis_key("threads", 0));

  for (std::size_t i = 0; i < captures.size(); ++i) {
    const auto differs = [&](const std::string& key) {
      return whole_value(captures[i], key) != whole_value(launch.values, key);
    };
    if (std::ranges::any_of(names, differs, &SizeName::key)) continue;
    const Factors extents = extent_keys(launch);
    const auto extent = std::ranges::find_if(extents, differs);
    if (extent == extents.end()) {
      captures[i] = launch.values;
      return i;
    }
    // This is another size, which the names so far cannot tell from that one.
    Factors keys = launch.integers;
    keys.insert(keys.end(), launch.integer_macros.begin(), launch.integer_macros.end());
    keys.push_back(*extent);
    add_name(*std::ranges::find_if(keys, differs));
  }
  captures.push_back(launch.values);
  return captures.size() - 1;
}

std::string CapturedSizes::size_text(std::size_t capture) const {
  std::vector<std::string> parts;
  for (const auto& [name, key] : names)
    parts.push_back(fmt::format("{}={}", name, whole_value(captures[capture], key)));
  return join(parts, ",");
}

std::string CapturedSizes::folder_name(std::size_t capture) const {
  std::vector<std::string> parts;
  for (const SizeName& size : names) parts.push_back(std::to_string(whole_value(captures[capture], size.key)));
  return join(parts, "x");
}

std::string CapturedSizes::expression(const std::string& key) const {
  const auto value_in = [&key](const LaunchValues& values) { return values.contains(key) ? values.at(key) : "0"; };
  const auto always = [this](const auto& holds) { return std::ranges::all_of(captures, holds); };
  if (const auto own = std::ranges::find(names, key, &SizeName::key); own != names.end()) return own->name;
  std::string last = value_in(captures.back());
  // A stride or a second count often equals a size. A small number that does is more likely a coincidence.
  constexpr std::int64_t least_telling_size = 16;
  for (const SizeName& size : names) {
    if (whole_value(captures.front(), size.key) < least_telling_size || key.starts_with("local ")) continue;
    if (always([&](const LaunchValues& values) {
          return value_in(values) == std::to_string(whole_value(values, size.key));
        })) {
      return size.name;
    }
  }
  if (always([&](const LaunchValues& values) { return value_in(values) == last; })) return last;
  std::string choice;
  for (const LaunchValues& values : captures) {
    if (value_in(values) == last) continue;
    std::vector<std::string> tests;
    for (const SizeName& size : names)
      tests.push_back(fmt::format("{} == {}", size.name, whole_value(values, size.key)));
    choice += fmt::format("{} if {} else ", value_in(values), join(tests, " and "));
  }
  return "(" + choice + last + ")";
}

std::string CapturedSizes::grid_expression(std::size_t axis, const std::string& block) const {
  Factors keys;
  for (const SizeName& size : names) keys.push_back(size.key);
  // Where sizes are equal, as in a square, each axis takes the one in its own place.
  std::ranges::rotate(keys, keys.begin() + static_cast<std::ptrdiff_t>(axis < keys.size() ? axis : 0));
  std::string elements = expression(axis_key("threads", axis));
  std::string divisor = block;
  for (const std::int64_t per_thread : elements_per_thread) {
    std::optional<Factors> factors = find_product(keys, [&](const Factors& f) {
      return std::ranges::all_of(captures,
                                 [&](const LaunchValues& v) { return explains_threads(f, per_thread, axis, v); });
    });
    if (!factors || elements == "1") continue;
    for (std::string& key : *factors) key = expression(key);
    elements = join(*factors, " * ");
    if (per_thread > 1) divisor = block == "1" ? std::to_string(per_thread) : fmt::format("{} * {}", per_thread, block);
    break;
  }
  return divisor == "1" ? elements : fmt::format("ceil_div({}, {})", elements, divisor);
}

}  // namespace warpfit::capture
