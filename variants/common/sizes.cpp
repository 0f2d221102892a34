#include "variants/common/sizes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/error.hpp"

namespace warpfit {

std::int64_t extent_size(const Size& size, const std::string& name, std::int64_t least) {
  constexpr std::int64_t most = std::int64_t{1} << 28;
  const Value& value = size.at(name);
  const double number = value.is_number() ? value.as_double() : -1;
  if (!(number >= static_cast<double>(least) && number <= most) || number != std::floor(number)) {
    throw InputError(
        fmt::format("size {} must be a whole number from {} to {}, not {}", name, least, most, value.text()));
  }
  return value.as_int();
}

bool flag_size(const Size& size, const std::string& name, const std::string& no, const std::string& yes) {
  const std::string word = size.at(name).text();
  if (word != no && word != yes) {
    throw InputError(fmt::format("size {} must be '{}' or '{}', not '{}'", name, no, yes, word));
  }
  return word == yes;
}

ElementType precision_size(const Size& size) {
  return flag_size(size, "precision", "f32", "f64") ? ElementType::f64 : ElementType::f32;
}

void require_powers_of_two(const Configuration& config, const std::vector<std::string>& names, std::int64_t least) {
  for (const std::string& name : names) {
    const std::int64_t value = config.at(name).as_int();
    if (value < least || !std::has_single_bit(static_cast<std::uint64_t>(value))) {
      throw InputError(fmt::format("{} must be a power of two from {} up, not {}", name, least, value));
    }
  }
}

std::int64_t positive_parameter(const Configuration& config, const std::string& name) {
  const std::int64_t value = config.at(name).as_int();
  if (value < 1) throw InputError(fmt::format("{} must be at least 1, not {}", name, value));
  return value;
}

void require_room(const Instance& instance, ElementType type, std::int64_t elements, std::int64_t copies) {
  constexpr double gib = 1 << 30;
  double room = 64;
  if (instance.device.memory_bytes > 0)
    room = std::min(room, static_cast<double>(instance.device.memory_bytes) / 2 / gib);
  const double needed =
      static_cast<double>(elements) * static_cast<double>(copies) * static_cast<double>(size_of(type)) / gib;
  if (needed > room) {
    throw InputError(fmt::format("{} at {} has {:.1f} GiB of data, and the limit on this device is {:.1f} GiB",
                                 instance.problem.name, instance.size.text(), needed, room));
  }
}

}  // namespace warpfit
