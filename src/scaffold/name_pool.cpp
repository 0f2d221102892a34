#include "scaffold/name_pool.hpp"

#include "core/element_type.hpp"
#include "core/text.hpp"

namespace warpfit::scaffold {

std::string NamePool::take_for(const std::string& wanted, const std::string& thing) {
  std::string& name = shared_[{wanted, thing}];
  if (name.empty()) name = take(wanted);
  return name;
}

std::string NamePool::take(std::string wanted) {
  constexpr std::string_view reserved =
      "i in is if for else and or not as from lambda pass with True False None null local random device time_ms";
  if (!is_identifier(wanted)) wanted = "argument";
  while (mentions(reserved, wanted) || parse_element_type(wanted) || !taken_.insert(wanted).second) wanted += '_';
  return wanted;
}

}  // namespace warpfit::scaffold
