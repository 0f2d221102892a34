// Leaving out of a translation unit what its kernels cannot use. A compiler spends seconds on a framework's headers,
// and on the library's kernels that host code launches, and would spend them again for each variant.
#pragma once

#include <string>
#include <string_view>

namespace warpfit::preprocessed {

// `text` has been through the preprocessor. From `start` on, a declaration is left out if nothing that stays mentions
// its name or its namespace, since C++ can then not find it. The user's kernels, operators and assertions stay, and so
// does whatever has a name that starts with "warpfit_". Lines keep their numbers.
//
// Declarations are told apart without a parser, so a result that does not compile says nothing about `text`.
std::string without_unused_code(std::string_view text, std::size_t start);

}  // namespace warpfit::preprocessed
