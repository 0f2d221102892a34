// The cpu device's second route: NVIDIA's compiler makes PTX, and the emulator in ptx/ checks that it can run it.
#pragma once

#include <memory>
#include <string_view>

#include "device/compiler.hpp"

namespace warpfit::cpu {

// An image of this route is PTX that begins with such comments. Plain PTX has neither, and runs as on a GPU.
inline constexpr std::string_view checks_exits_mark = "// warpfit: check barriers\n";
inline constexpr std::string_view sanitized_mark = "// warpfit: sanitize\n";

// `vendor` gives PTX as its image.
std::unique_ptr<Compiler> make_ptx_compiler(std::unique_ptr<Compiler> vendor, bool sanitize);

}  // namespace warpfit::cpu
