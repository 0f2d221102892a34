// Captures before 0.3.0 kept their record in NAME.data/history. Adding a size moves it into the problem file.
#pragma once

#include <string_view>

#include "core/problem.hpp"

namespace warpfit::capture {

constexpr const char* history_file = "history";

// Its launches have values and sizes alone, and it has no `structure`. Throws JobError for damaged input.
CaptureRecord parse_history(std::string_view bytes);

}  // namespace warpfit::capture
