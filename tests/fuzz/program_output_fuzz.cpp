// Whatever a program prints gives a finite time above zero, or a failure.
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "command/output_reader.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace warpfit;
  static const OutputReader after_a_word({.time = OutputPattern{"time", "t=([0-9.]+)"}, .unit_ms = 1});
  static const OutputReader anywhere({.time = OutputPattern{"time", "(\\S*) ?s"}, .unit_ms = 1});
  for (const OutputReader* reader : {&after_a_word, &anywhere}) {
    const Outcome outcome = reader->read({.out = std::string(data, data + size)});
    if (outcome.ok() && !(std::isfinite(outcome.time_ms) && outcome.time_ms > 0)) std::abort();
  }
  return 0;
}
