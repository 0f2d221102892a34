// One file in place of a source and its headers.
#pragma once

#include <cstdint>

#include "device/compiler.hpp"

namespace warpfit {

enum class InlinedHeaders : std::uint8_t {
  own,  // Those in memory, or beside the file that includes them. Those in the include folders are libraries.
  all,  // Those in the include folders too.
};

// Puts the text of each header in place of its #include, with the program's edits made. Throws InputError if the text
// grows too long, or if an edit is for a header that is not inlined.
Program with_headers_inlined(Program program, InlinedHeaders which = InlinedHeaders::own);

}  // namespace warpfit
