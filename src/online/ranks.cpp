#include "online/ranks.hpp"

#include <algorithm>

namespace warpfit::online {

void Ranks::take_max(std::span<double> values) const {
  if (are_several() && !values.empty()) max_over_ranks_(values.data(), static_cast<int>(values.size()), context_);
}

double Ranks::max_of(double value) const {
  take_max({&value, 1});
  return value;
}

bool Ranks::any(bool is_so) const { return max_of(is_so ? 1 : 0) > 0; }

// The highest rank whose text is still unheard speaks. The others give zeros, so the maximum is what it says.
std::vector<std::string> Ranks::distinct(const std::string& text) const {
  std::vector<std::string> heard;
  const double own_number = rank_ + 1;
  bool was_heard = false;
  while (true) {
    const double speaker = max_of(was_heard ? 0 : own_number);
    if (speaker == 0) return heard;
    const bool speaks = !was_heard && speaker == own_number;

    std::vector<double> bytes(static_cast<std::size_t>(max_of(speaks ? static_cast<double>(text.size()) : 0)));
    if (speaks) std::ranges::transform(text, bytes.begin(), [](unsigned char byte) { return byte; });
    take_max(bytes);
    std::string& said = heard.emplace_back();
    for (const double byte : bytes) said += static_cast<char>(static_cast<unsigned char>(byte));
    was_heard |= speaks || said == text;
  }
}

}  // namespace warpfit::online
