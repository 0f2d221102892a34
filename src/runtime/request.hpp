// Reading what a program passes through the C interfaces.
#pragma once

#include <warpfit/runtime.h>

#include <cmath>

#include "core/value.hpp"

namespace warpfit::runtime {

inline std::string text_of(const char* text) { return text == nullptr ? "" : text; }

inline Value value_of(const warpfit_size& size) {
  if (size.word != nullptr) return Value::parse(size.word);
  const bool whole = size.number == std::trunc(size.number) && std::abs(size.number) < 0x1p63;
  return whole ? Value(static_cast<std::int64_t>(size.number)) : Value(size.number);
}

}  // namespace warpfit::runtime
