// Named values and lists of text as the store spells them: JSON, so that SQL's json functions read it.
// The spelling is part of the format, since it is also a key.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.hpp"

namespace warpfit::db {

std::string encode(const NamedValues& values);
// By name, so that reordering a problem's parameters changes no key.
std::string encode_sorted(const NamedValues& values);
std::string encode(const std::vector<std::string>& texts);
std::string encode(const std::vector<NamedValues>& objects);
std::string encode(const std::vector<std::vector<Value>>& lists);

// Nothing for text that the encoders do not write. Names that `order` has come first, in its order.
std::optional<NamedValues> decode_values(std::string_view json, const NamedValues& order = {});
std::optional<std::vector<std::string>> decode_texts(std::string_view json);
std::optional<std::vector<NamedValues>> decode_objects(std::string_view json);
std::optional<std::vector<std::vector<Value>>> decode_value_lists(std::string_view json);

}  // namespace warpfit::db
