// warpfit's side of the search benchmark. compare.py runs it beside Kernel Tuner and makes the tables.
#include <fmt/core.h>

#include "bench/search/measurements.hpp"

int main(int argc, char** argv) try {
  using namespace warpfit::bench;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::string mode = words.size() >= 2 ? words[0] : "";
  if (mode == "recorded") {
    measure_quality(recorded_landscapes({words.begin() + 2, words.end()}), std::stoi(words[1]));
  } else if (mode == "time") {
    measure_time_to_result(recorded_landscapes({words.begin() + 2, words.end()}), std::stoi(words[1]));
  } else if (mode == "synthetic") {
    measure_quality(synthetic_landscapes(), std::stoi(words[1]));
  } else if (mode == "proposals") {
    measure_proposals(words[1]);
  } else if (mode == "building") {
    measure_building(words[1]);
  } else {
    throw std::invalid_argument(
        "expected: recorded|time SEEDS FILE... | synthetic SEEDS | proposals FILE | building FILE");
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "search_bench: {}\n", error.what());
  return 2;
}
