// {NAME} in compiler options and command arguments. {{ and }} stand for braces, as does a brace round anything else.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/value.hpp"

namespace warpfit {

std::vector<std::string> placeholders_in(std::string_view text);
std::string fill_placeholders(std::string_view text, const NamedValues& values);
std::vector<std::string> fill_placeholders(const std::vector<std::string>& texts, const NamedValues& values);

}  // namespace warpfit
