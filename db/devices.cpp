#include "db/devices.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <tuple>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warpfit {
namespace {

namespace naming {
#define WARPFIT_TUNED_FUNCTION constexpr
#include "db/device_names.inc"
#undef WARPFIT_TUNED_FUNCTION

Text view(std::string_view text) { return {text.data(), text.data() + text.size()}; }
std::string lowered(Text text) { return lower_case(std::string(text.begin, text.end)); }
}  // namespace naming

// The first word with a digit in it that is not an architecture: h100, mi250x, 4090.
naming::Text model_of(naming::Text name) {
  for (naming::Words words(name);;) {
    const naming::Text word = words.next();
    if (word.empty() || (std::any_of(word.begin, word.end, naming::is_digit) && !has_prefix(word, "gfx"))) return word;
  }
}

// An H100 and an H200 have the same architecture and units, and are not the same hardware.
bool other_models(naming::Text a, naming::Text b) {
  const naming::Text model_a = model_of(a);
  const naming::Text model_b = model_of(b);
  return !model_a.empty() && !model_b.empty() && !has_every_word(b, model_a) && !has_every_word(a, model_b);
}

[[noreturn]] void refuse_device(std::string_view word, const std::vector<DeviceIdentity>& stored) {
  std::vector<std::string> known;
  for (const DeviceIdentity& device : stored) {
    for (const std::string& name : {device.name, device.arch, device.backend}) {
      if (!name.empty() && std::ranges::count(known, name) == 0) known.push_back(name);
    }
  }
  throw InputError(unknown_name("device", word, known) +
                   "\nFor a device that is not in the store, give its architecture, such as sm_90 or gfx90a.");
}

}  // namespace

bool same_name(const DeviceIdentity& a, const DeviceIdentity& b) {
  return !a.name.empty() && (a.name == b.name || same_words(naming::view(a.name), naming::view(b.name)));
}

bool same_architecture(const DeviceIdentity& a, const DeviceIdentity& b) {
  return !a.arch.empty() && a.is_cpu == b.is_cpu &&
         same_text(chip_of(naming::view(a.arch)), chip_of(naming::view(b.arch)));
}

Kinship kinship(const DeviceIdentity& asked, const DeviceIdentity& stored) {
  if (asked.is_cpu != stored.is_cpu) return Kinship::unrelated;
  const bool arch_known = !asked.arch.empty() && !stored.arch.empty();
  if (arch_known && !same_architecture(asked, stored)) return Kinship::unrelated;

  const bool units_known = asked.units > 0 && stored.units > 0;
  if (!asked.name.empty() && (!units_known || asked.units == stored.units)) {
    if (same_name(asked, stored)) return Kinship::same_name;
    if (arch_known && units_known && !other_models(naming::view(asked.name), naming::view(stored.name))) {
      return Kinship::renamed;
    }
  }
  // One name with other units is a slice of the same chip.
  const bool slice = !asked.name.empty() && asked.name == stored.name;
  return arch_known || slice ? Kinship::same_architecture : Kinship::unrelated;
}

DeviceRank device_rank(const DeviceIdentity& asked, const DeviceIdentity& stored) {
  const double units_gap = std::abs(std::log((stored.units + 1.0) / (asked.units + 1.0)));
  return {.kinship = kinship(asked, stored),
          .other_backend = !asked.backend.empty() && asked.backend != stored.backend,
          .units_gap = asked.units == 0 ? -stored.units : std::llround(units_gap / distance_unit)};
}

bool could_be(const DeviceIdentity& asked, const DeviceIdentity& stored) {
  if (!asked.name.empty()) return same_hardware(asked, stored);
  return asked.arch.empty() ? asked.is_cpu == stored.is_cpu : same_architecture(asked, stored);
}

std::vector<DeviceIdentity> matching_devices(std::string_view word, const std::vector<DeviceIdentity>& stored) {
  using naming::view;
  const naming::Text text = trimmed(view(word));
  std::vector<DeviceIdentity> chosen;
  for (int way = 0; way < naming::naming_count && chosen.empty() && !text.empty(); ++way) {
    std::ranges::copy_if(stored, std::back_inserter(chosen), [&](const DeviceIdentity& device) {
      return names_device(static_cast<naming::Naming>(way), text, view(device.name), view(device.arch),
                          view(device.backend));
    });
  }
  if (!chosen.empty()) return chosen;
  const std::string backend = naming::lowered(backend_of(text));
  if (backend == "cpu") return {{.arch = "cpu", .backend = backend, .is_cpu = true}};
  if (!backend.empty()) return {{.backend = backend}};
  if (is_architecture(text)) return {{.arch = naming::lowered(chip_of(text))}};
  return {};
}

std::vector<DeviceIdentity> select_devices(std::string_view word, const std::vector<DeviceIdentity>& stored) {
  if (const std::string lower = lower_case(trim(word)); lower.empty() || lower == "all") return stored;
  std::vector<DeviceIdentity> chosen = matching_devices(word, stored);
  if (chosen.empty()) refuse_device(word, stored);
  return chosen;
}

std::vector<DeviceIdentity> prefer_tuned(std::vector<DeviceIdentity> devices,
                                         const std::vector<DeviceIdentity>& tuned) {
  const auto is_untuned = [&](const DeviceIdentity& device) { return std::ranges::count(tuned, device) == 0; };
  if (!std::ranges::all_of(devices, is_untuned)) std::erase_if(devices, is_untuned);
  return devices;
}

DeviceIdentity common_device(const std::vector<DeviceIdentity>& devices) {
  if (devices.size() < 2) return devices.empty() ? DeviceIdentity() : devices.front();
  const DeviceIdentity& first = devices.front();
  if (std::ranges::all_of(devices, [&](const DeviceIdentity& other) { return same_name(first, other); })) {
    return *std::ranges::max_element(devices, {}, &DeviceIdentity::units);
  }
  if (std::ranges::all_of(devices, [&](const DeviceIdentity& other) { return same_architecture(first, other); })) {
    return {.arch = first.arch, .is_cpu = first.is_cpu};
  }
  return {.is_cpu = std::ranges::all_of(devices, &DeviceIdentity::is_cpu)};
}

DeviceIdentity completed_device(const DeviceIdentity& asked, const std::vector<DeviceIdentity>& tuned,
                                const std::vector<DeviceIdentity>& known) {
  DeviceIdentity named = asked;
  const bool is_name_alone = asked == DeviceIdentity{.name = asked.name};
  if (is_name_alone && std::ranges::count(tuned, asked) == 0) {
    named = common_device(prefer_tuned(matching_devices(asked.name, known), tuned));
  }
  const bool is_complete = !named.arch.empty() && named.units > 0;
  if (named.name.empty() || is_complete) return named;

  // The rest comes from the stored devices of that name: the whole card, where there are slices of it too.
  DeviceIdentity completed = named;
  for (const DeviceIdentity& stored : tuned) {
    DeviceIdentity probe = named;
    probe.units = 0;
    if (named.arch.empty() && !named.is_cpu) probe.is_cpu = stored.is_cpu;
    if (kinship(probe, stored) != Kinship::same_name) continue;
    completed.is_cpu = stored.is_cpu;
    if (completed.arch.empty()) completed.arch = stored.arch;
    if (named.units == 0) completed.units = std::max(completed.units, stored.units);
  }
  return completed;
}

void sort_distinct_devices(std::vector<DeviceIdentity>& devices) {
  const auto order = [](const DeviceIdentity& device) {
    return std::tie(device.name, device.arch, device.units, device.backend, device.is_cpu);
  };
  std::ranges::sort(devices, [&](const auto& a, const auto& b) { return order(a) < order(b); });
  devices.erase(std::ranges::unique(devices).begin(), devices.end());
}

}  // namespace warpfit
