#include "system/utf8.hpp"

#include <nlohmann/json.hpp>

namespace warpfit {

std::string valid_utf8(const std::string& text) {
  using nlohmann::json;
  return text.empty() ? text
                      : json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace)).get<std::string>();
}

}  // namespace warpfit
