// A PTX module as text: its tokens, and the functions, variables and directives at its top level. Nothing here checks
// the PTX, which is ptxas's job. Every view points into the text that was given.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit::ptx_text {

// The next token from `at`, past spaces and comments: a word such as "ld.param.u32", a string, or one character.
// Empty at the end.
std::string_view next_token(std::string_view ptx, std::size_t& at);
bool is_name(std::string_view token);

struct Item {
  enum class Kind : unsigned char { directive, kernel, function, variable };

  Kind kind = Kind::directive;
  std::string_view text;
  std::string_view name;  // Empty for a directive.
  bool is_extern = false;
  bool has_body = false;
};

std::vector<Item> items_of(std::string_view ptx);

// Which of `items` the names reach, through calls and addresses. Directives are not reached.
std::vector<bool> reached_from(const std::vector<Item>& items, std::vector<std::string_view> names);

// The kernel or variable with this symbol. The name that the source gave it will do too, if only one has that.
// Throws InputError, with the nearest spelling.
const Item& item_named(const std::vector<Item>& items, Item::Kind kind, const std::string& name);

}  // namespace warpfit::ptx_text
