#include "launch/block_macros.hpp"

#include <algorithm>

namespace warpfit::settling {
namespace {

using States = BlockMacro::States;
using Reading = std::vector<BlockMacro>;

// Each reading that is wrong costs a few compiles.
constexpr std::size_t most_readings = 8;
constexpr std::size_t most_block_macros = 5;

bool states_it(States states, const Value& value, const LaunchNumbers& numbers) {
  switch (states) {
    case States::x:
      return value == Value(numbers.block[0]);
    case States::y:
      return value == Value(numbers.block[1]);
    case States::z:
      return value == Value(numbers.block[2]);
    case States::x_and_y:
      return value == Value(numbers.block[0]) && value == Value(numbers.block[1]);
    case States::threads:
      return value == Value(numbers.block_threads());
    case States::half_the_threads:
      break;
  }
  return value == Value(numbers.block_threads() / 2);
}

std::vector<States> what_it_may_state(const GivenLaunch& given, const Constant& constant) {
  std::vector<States> possible = {States::x, States::y, States::z, States::half_the_threads};
  if (given.axes().size() > 1) possible.insert(possible.begin(), {States::threads, States::x_and_y});
  std::erase_if(possible, [&](States states) {
    for (std::size_t size = 0; size < given.sizes().size(); ++size) {
      const Value value = given.value_of(constant, size);
      // Too many things are 1.
      if (!value.is_int() || value.as_int() < 2 || !states_it(states, value, given.numbers(size))) return true;
    }
    return false;
  });
  return possible;
}

// Two macros for one side, as where both of a square block's are taken for x.
bool repeats_a_side(const Reading& reading) {
  return std::ranges::any_of(std::array<std::size_t, 3>{0, 1, 2}, [&reading](std::size_t axis) {
    return std::ranges::count_if(reading, [axis](const BlockMacro& macro) { return macro.is_side(axis); }) > 1;
  });
}

// Half of the threads is stated only beside all of them, for the first step of a reduction.
bool states_only_a_half(const Reading& reading) {
  return std::ranges::all_of(reading, [](const BlockMacro& macro) { return macro.states == States::half_the_threads; });
}

}  // namespace

std::vector<Reading> readings_of_macros(const GivenLaunch& given) {
  std::vector<Reading> readings = {{}};
  std::size_t macros = 0;
  for (const Constant& constant : given.constants()) {
    const std::vector<States> possible = what_it_may_state(given, constant);
    if (possible.empty() || given.is_left_to_driver() || ++macros > most_block_macros) continue;
    std::vector<Reading> longer;
    for (const Reading& reading : readings) {
      for (const States states : possible) longer.emplace_back(reading).push_back({constant.name(), states});
      longer.push_back(reading);
    }
    readings = std::move(longer);
  }
  std::erase_if(readings, states_only_a_half);
  const bool has_one_axis = given.axes().size() == 1;
  std::ranges::stable_sort(readings, {}, [has_one_axis](const Reading& reading) {
    return std::pair(!has_one_axis && repeats_a_side(reading), most_block_macros - reading.size());
  });
  readings.resize(std::min(readings.size(), most_readings));
  readings.emplace_back();
  return readings;
}

}  // namespace warpfit::settling
