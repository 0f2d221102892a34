// A runtime is not told a fat binary's size either, so each format's header gives it.
#include "capture/injected/gpu_fat_binary.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace warpfit::capture {
namespace {

template <class Number>
Number number_at(const char* data, std::size_t offset) {
  Number number = 0;
  std::memcpy(&number, data + offset, sizeof(number));
  return number;
}

// NVIDIA's: a magic number, a version, the header's size, and the size of the rest.
std::size_t nvidia_fat_bytes(const char* data) {
  return number_at<std::uint16_t>(data, 6) + number_at<std::uint64_t>(data, 8);
}

// After the magic text, clang's has a count, and then for each image its offset, its size, and a name's length and
// text.
std::size_t offload_bundle_bytes(const char* data, std::size_t magic_bytes) {
  std::size_t at = magic_bytes + 8;
  std::size_t end = 0;
  for (auto images = number_at<std::uint64_t>(data, magic_bytes); images > 0; --images) {
    end = std::max<std::size_t>(end, number_at<std::uint64_t>(data, at) + number_at<std::uint64_t>(data, at + 8));
    at += 24 + number_at<std::uint64_t>(data, at + 16);
  }
  return std::max(end, at);
}

// A compressed one has a version, a method and then, from the second version, its whole size.
std::size_t compressed_bundle_bytes(const char* data) {
  const auto version = number_at<std::uint16_t>(data, 4);
  if (version == 2) return number_at<std::uint32_t>(data, 8);
  return version == 3 ? number_at<std::uint64_t>(data, 8) : 0;
}

}  // namespace

std::string_view fat_binary_in(const void* wrapper) {
  struct Wrapper {
    std::uint32_t magic;
    std::uint32_t version;
    const char* data;
  };
  constexpr std::uint32_t cuda_wrapper = 0x466243B1;
  constexpr std::uint32_t hip_wrapper = 0x48495046;
  const auto* known = static_cast<const Wrapper*>(wrapper);
  if (known == nullptr || (known->magic != cuda_wrapper && known->magic != hip_wrapper)) return {};

  const char* data = known->data;
  const auto begins_with = [data](std::string_view magic) {
    return data != nullptr && std::ranges::equal(magic, std::string_view(data, magic.size()));
  };
  constexpr std::string_view offload_bundle = "__CLANG_OFFLOAD_BUNDLE__";
  if (begins_with("\x50\xED\x55\xBA")) return {data, nvidia_fat_bytes(data)};
  if (begins_with("CCOB")) return {data, compressed_bundle_bytes(data)};
  if (begins_with(offload_bundle)) return {data, offload_bundle_bytes(data, offload_bundle.size())};
  return {};
}

}  // namespace warpfit::capture
