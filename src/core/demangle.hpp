// The C++ name behind a symbol.
#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>

namespace warpfit {

// "_Z5scalePf" is "scale(float*)". A symbol that is not mangled stays as it is. This is inline, since the injected
// libraries and the PTX emulator link none of our other modules.
inline std::string demangled(const std::string& symbol) {
  // Otherwise a variable called "f" would be read as the type float.
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  return text ? text.get() : symbol;
}

}  // namespace warpfit
