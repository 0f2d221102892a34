// The parts of a problem file that say what runs.
#pragma once

#include <string>

#include "core/problem.hpp"
#include "problem_file/toml_node.hpp"

namespace warpfit {

// All but the source's text. `folder` is absolute.
KernelSpec read_kernel_tables(const TomlNode& root, const std::string& folder);
BufferSpec read_buffer(const TomlNode& node, const std::string& folder);
// `root` says which names are buffers and sizes. With `typed_by_source`, numbers need no type.
ArgumentSpec read_argument(const TomlNode& node, const TomlNode& root, bool typed_by_source);
CommandSpec read_command_table(const TomlNode& table, const std::string& folder);

// A table of expressions; none if it is absent.
std::vector<NamedExpression> read_expressions(const TomlNode& root, std::string_view table);

}  // namespace warpfit
