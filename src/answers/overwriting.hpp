// Keeping an -o option from destroying what the user made. Each of these throws InputError.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "db/store.hpp"

namespace warpfit {

// How the first comment of an exported file begins.
inline constexpr std::string_view export_banner = "Written by `warpfit export`";

// `db` is the store that is being read. Any other is refused if it has trials.
void refuse_to_overwrite_store(const std::string& output, const std::string& db);
// A problem file, or a file that a stored or named problem reads. `words` are the command's PROBLEM arguments.
void refuse_to_overwrite_problem(const std::string& output, const Store& store, const std::vector<std::string>& words);
// Anything but an earlier page or an empty file.
void refuse_to_overwrite_with_page(const std::string& output);

}  // namespace warpfit
