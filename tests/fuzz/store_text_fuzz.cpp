// Any text in a store's JSON columns is refused, or decodes to something whose own spelling decodes too.
#include <cstdint>
#include <cstdlib>

#include "db/encoding.hpp"

namespace {

template <class Decode>
void check_round_trip(std::string_view text, Decode decode) {
  const auto decoded = decode(text);
  if (!decoded) return;
  const std::string spelling = warpfit::db::encode(*decoded);
  const auto again = decode(spelling);
  if (!again || warpfit::db::encode(*again) != spelling) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  check_round_trip(text, [](std::string_view json) { return warpfit::db::decode_values(json); });
  check_round_trip(text, warpfit::db::decode_texts);
  check_round_trip(text, warpfit::db::decode_objects);
  check_round_trip(text, warpfit::db::decode_value_lists);
  return 0;
}
