#include "backends/cpu/host/sanitizer.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "core/demangle.hpp"
#include "core/text.hpp"
#include "system/process.hpp"

namespace warpfit::cpu {
namespace {

// An address further than this from every region is called wild.
constexpr std::size_t nearby = std::size_t{1} << 20;

std::size_t distance(const Region& region, std::uintptr_t address) {
  if (address < region.start) return region.start - address;
  return std::max(address - region.start, region.size) - region.size;
}

}  // namespace

Region::Region(std::span<const std::byte> bytes, std::string name, MemorySpace space)
    : start(std::bit_cast<std::uintptr_t>(bytes.data())), size(bytes.size()), name(std::move(name)), space(space) {}

void Allocations::set(const void* owner, Region region) {
  const std::scoped_lock lock(mutex_);
  regions_.insert_or_assign(owner, std::move(region));
}

void Allocations::remove(const void* owner) {
  const std::scoped_lock lock(mutex_);
  regions_.erase(owner);
}

std::vector<Region> Allocations::regions() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Region> regions;
  regions.reserve(regions_.size());
  for (const auto& [owner, region] : regions_) regions.push_back(region);
  return regions;
}

AddressMap::AddressMap(std::vector<Region> regions) : regions_(std::move(regions)) {
  std::ranges::sort(regions_, {}, &Region::start);
}

const Region* AddressMap::find(const void* address, std::size_t bytes) const {
  const auto start = std::bit_cast<std::uintptr_t>(address);
  const auto after = std::ranges::upper_bound(regions_, start, {}, &Region::start);
  if (after == regions_.begin()) return nullptr;
  const Region& region = *std::prev(after);
  const bool holds_all = bytes <= region.size && start - region.start <= region.size - bytes;
  return holds_all ? &region : nullptr;
}

std::string AddressMap::describe(const void* address, std::size_t bytes, bool write) const {
  const auto start = std::bit_cast<std::uintptr_t>(address);
  const std::string access = fmt::format("out-of-bounds {} of {} bytes", write ? "write" : "read", bytes);
  const auto away = [&](const Region& region) { return region.name.empty() ? nearby : distance(region, start); };
  const auto nearest = std::ranges::min_element(regions_, {}, away);
  if (away(*nearest) >= nearby) return fmt::format("{} at address {:#x}, which is near no buffer", access, start);
  return fmt::format("{} at offset {} of {}, which has {} bytes", access,
                     static_cast<std::int64_t>(start - nearest->start), nearest->name, nearest->size);
}

std::string shared_variable_label(const std::string& mangled) {
  const std::string qualified = demangled(mangled);
  return fmt::format("shared variable '{}'", qualified.substr(qualified.rfind(':') + 1));
}

std::string source_line_of(const void* return_address) {
  const auto tool = find_program("addr2line");
  Dl_info image{};
  if (!tool || dladdr(return_address, &image) == 0) return "(install binutils to see the line)";
  const auto call = std::bit_cast<std::uintptr_t>(return_address) - std::bit_cast<std::uintptr_t>(image.dli_fbase) - 1;
  // Innermost first, so the device's own inlined functions come before the line that called them.
  const ProcessResult lines = run_process({*tool, "--inlines", "-e", image.dli_fname, fmt::format("{:#x}", call)});
  for (const std::string& line : split(trim(lines.out), '\n')) {
    if (line.find("toolkit/") != std::string::npos) continue;
    return std::filesystem::path(line.substr(0, line.find(" (discriminator"))).lexically_normal();
  }
  return std::string(trim(lines.out));
}

}  // namespace warpfit::cpu
