#include "capture/captured_sizes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/text.hpp"
#include "core/value.hpp"
#include "launch/expression_text.hpp"

namespace warpfit::capture {
namespace {

using Factors = std::vector<std::string>;

// Counts the captures that have the same value for every other size.
constexpr const char* launch_number_key = "launch number";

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
  if (key == launch_number_key) return claim_name("launch", taken);
  if (key == axis_key("threads", 0)) return claim_name("threads", taken);
  return claim_name(key.starts_with("define ") ? lower_case(key.substr(key.find(' ') + 1)) : key, taken);
}

std::string chosen_by_size(const CapturedSizes& sizes, const std::vector<std::string>& texts) {
  std::vector<Size> each;
  each.reserve(texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) each.push_back(sizes.size(i));
  return settling::choice_by_size(each, texts);
}

// A stride or a second count often equals a size. A small number that does is more likely a coincidence.
std::optional<std::string> size_equal_to(const CapturedSizes& sizes, const std::vector<std::string>& texts) {
  constexpr std::int64_t least_telling_size = 16;
  for (const auto& [name, key] : sizes.names) {
    bool is_equal = whole_value(sizes.captures.front(), key) >= least_telling_size;
    for (std::size_t i = 0; i < texts.size(); ++i) {
      is_equal &= texts[i] == std::to_string(whole_value(sizes.captures[i], key));
    }
    if (is_equal) return name;
  }
  return std::nullopt;
}

}  // namespace

std::int64_t whole_value(const LaunchValues& values, const std::string& key) {
  const auto found = values.find(key);
  const Value value = Value::parse(found == values.end() ? "" : found->second);
  return value.is_int() ? value.as_int() : 0;
}

std::size_t CapturedSizes::add(const CapturedLaunch& launch, std::set<std::string> taken,
                               const std::function<bool(std::size_t)>& replaces) {
  for (const SizeName& size : names) taken.insert(size.name);
  const auto add_name = [&](const std::string& key) { names.push_back({size_name_for(key, taken), key}); };
  for (const Factors* integers : {&launch.integers, &launch.integer_macros}) {
    if (names.empty()) std::ranges::for_each(size_like_integers(launch, *integers), add_name);
  }
  if (names.empty()) add_name(axis_key("threads", 0));

  std::vector<std::size_t> of_the_same_size;
  for (std::size_t i = 0; i < captures.size(); ++i) {
    const auto differs = [&](const std::string& key) {
      return key != launch_number_key && whole_value(captures[i], key) != whole_value(launch.values, key);
    };
    if (std::ranges::any_of(names, differs, &SizeName::key)) continue;
    const Factors extents = extent_keys(launch);
    const auto extent = std::ranges::find_if(extents, differs);
    if (extent == extents.end()) {
      of_the_same_size.push_back(i);
      continue;
    }
    // This is another size, which the names so far cannot tell from that one.
    Factors keys = launch.integers;
    keys.insert(keys.end(), launch.integer_macros.begin(), launch.integer_macros.end());
    keys.push_back(*extent);
    add_name(*std::ranges::find_if(keys, differs));
  }

  LaunchValues values = launch.values;
  if (const auto replaced = std::ranges::find_if(of_the_same_size, replaces); replaced != of_the_same_size.end()) {
    LaunchValues& earlier = captures[*replaced];
    if (earlier.contains(launch_number_key)) values[launch_number_key] = earlier.at(launch_number_key);
    earlier = values;
    return *replaced;
  }
  if (!of_the_same_size.empty()) {
    if (std::ranges::count(names, launch_number_key, &SizeName::key) == 0) add_name(launch_number_key);
    values[launch_number_key] = std::to_string(whole_value(captures[of_the_same_size.back()], launch_number_key) + 1);
  }
  captures.push_back(values);
  return captures.size() - 1;
}

Size CapturedSizes::size(std::size_t capture) const {
  Size size;
  for (const auto& [name, key] : names) size.set(name, whole_value(captures.at(capture), key));
  return size;
}

std::string CapturedSizes::folder_name(std::size_t capture) const {
  std::vector<std::string> parts;
  for (const auto& [name, value] : size(capture)) parts.push_back(value.text());
  return join(parts, "x");
}

std::string CapturedSizes::expression(const std::string& key) const {
  if (const auto own = std::ranges::find(names, key, &SizeName::key); own != names.end()) return own->name;
  std::vector<std::string> texts;
  texts.reserve(captures.size());
  for (const LaunchValues& values : captures) texts.push_back(values.contains(key) ? values.at(key) : "0");
  // These may be tuned, which a size's name would hide.
  const bool may_be_tuned = key.starts_with("local ") || key.starts_with("block ") || key.starts_with("define ");
  const std::optional<std::string> name = may_be_tuned ? std::nullopt : size_equal_to(*this, texts);
  return name ? *name : chosen_by_size(*this, texts);
}

std::string CapturedSizes::grid_expression(std::size_t axis) const {
  std::vector<std::string> texts;
  for (const LaunchValues& values : captures) {
    const std::int64_t block = std::max<std::int64_t>(1, whole_value(values, axis_key("block", axis)));
    texts.push_back(std::to_string(whole_value(values, axis_key("threads", axis)) / block));
  }
  return size_equal_to(*this, texts).value_or(chosen_by_size(*this, texts));
}

std::string CapturedSizes::guessed_threads(std::size_t axis, const std::set<std::string>& steady_keys) const {
  std::string launched = expression(axis_key("threads", axis));
  Factors keys;
  for (const SizeName& size : names) {
    if (steady_keys.contains(size.key)) keys.push_back(size.key);
  }
  // Where sizes are equal, as in a square, each axis takes the one in its own place.
  std::ranges::rotate(keys, keys.begin() + static_cast<std::ptrdiff_t>(axis < keys.size() ? axis : 0));
  for (const std::int64_t per_thread : elements_per_thread) {
    std::optional<Factors> factors = find_product(keys, [&](const Factors& product) {
      const auto explains = [&](const LaunchValues& values) {
        return explains_threads(product, per_thread, axis, values);
      };
      return std::ranges::all_of(captures, explains);
    });
    if (!factors || launched == "1") continue;
    for (std::string& key : *factors) key = expression(key);
    return settling::ceil_div_text(join(*factors, " * "), std::to_string(per_thread));
  }
  return launched;
}

}  // namespace warpfit::capture
