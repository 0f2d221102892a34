// The device code that a compiler embeds in a CUDA or HIP program.
#pragma once

#include <string_view>

namespace warpfit::capture {

// `wrapper` is what the program gave to __cudaRegisterFatBinary or __hipRegisterFatBinary. Empty for an unknown format.
std::string_view fat_binary_in(const void* wrapper);

}  // namespace warpfit::capture
