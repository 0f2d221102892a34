// Compilers and programs print any bytes, but SQLite's and JSON's readers accept only UTF-8.
#pragma once

#include <string>

namespace warpfit {

// Each byte that is not part of a valid character becomes U+FFFD.
std::string valid_utf8(const std::string& text);

}  // namespace warpfit
