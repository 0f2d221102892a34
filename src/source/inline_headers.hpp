// One file in place of a source and its headers.
#pragma once

#include "device/compiler.hpp"

namespace warpfit {

// Puts the text of each header that is in memory, or beside the file that includes it, in place of its #include.
// Those in the include folders stay where they are, being libraries. Throws InputError if the text grows too long.
Program with_headers_inlined(Program program);

}  // namespace warpfit
