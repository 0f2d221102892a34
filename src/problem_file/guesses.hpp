// The FILL IN marks of a draft. In the file each is a comment on the line in doubt; in a Problem it is one of
// `guesses`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/problem.hpp"
#include "problem_file/toml_node.hpp"

namespace warpfit {

constexpr std::string_view fill_in_mark = "# FILL IN";

// `entry` is named as by EntryLines: "constraints", "size.n", "parameters.TILE", "buffers.x", "launch.args".
void mark_guess(Problem& problem, const std::string& entry, const std::string& question);
// What the user is asked about this entry. Empty if it is settled.
std::string question_about(const Problem& problem, const std::string& entry);

// `root` is `text`, parsed.
std::vector<std::string> read_guesses(std::string_view text, const TomlNode& root);

}  // namespace warpfit
