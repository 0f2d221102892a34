// Whether warpfit itself checked the results behind a stored time.
#pragma once

#include <string_view>

#include "core/records.hpp"

namespace warpfit {

inline bool is_verified(const Context& context) { return context.is_measured() && !context.is_online(); }

// What every command says of a profile that a program stored while it tuned itself.
inline constexpr std::string_view unverified_remark =
    "the program tuned itself, so warpfit did not verify its results; the program is responsible for that";

}  // namespace warpfit
