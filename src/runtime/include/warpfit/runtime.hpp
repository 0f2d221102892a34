// The C++17 face of <warpfit/runtime.h>.
#pragma once

#include <warpfit/runtime.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace warpfit {
inline namespace runtime_v1 {

// Better first.
enum class Match : std::uint8_t {
  exact = WARPFIT_MATCH_EXACT,
  nearest_size = WARPFIT_MATCH_NEAREST_SIZE,
  same_architecture = WARPFIT_MATCH_SAME_ARCHITECTURE,
  portable = WARPFIT_MATCH_PORTABLE,
};

inline const char* to_string(Match match) { return warpfit_match_name(static_cast<warpfit_match>(match)); }

// Leave empty or 0 what is not known.
struct Device {
  Device() = default;
  Device(const char* device_name) : name(device_name == nullptr ? "" : device_name) {}
  Device(std::string device_name, std::string architecture = "", int unit_count = 0)
      : name(std::move(device_name)), arch(std::move(architecture)), units(unit_count) {}

  // The calling thread's CUDA or HIP device; the host's processor where no driver has one.
  static Device current() { return from(warpfit_current_device()); }
  // Of a cl_device_id, since OpenCL has no current device.
  static Device opencl(void* device) { return from(warpfit_opencl_device(device)); }

  std::string name;
  std::string arch;  // sm_90, gfx90a or cpu.
  int units = 0;
  std::string driver;  // A profile made with another still answers, flagged as stale.

 private:
  static Device from(const warpfit_device& found) {
    Device device(found.name, found.arch, found.units);
    device.driver = found.driver;
    return device;
  }
};

// {"n", 4096} or {"precision", "f32"}.
class NamedSize {
 public:
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  NamedSize(std::string name, Number number) : name_(std::move(name)), number_(static_cast<double>(number)) {}
  NamedSize(std::string name, std::string_view word) : name_(std::move(name)), word_(word), is_word_(true) {}

  warpfit_size view() const { return {name_.c_str(), number_, is_word_ ? word_.c_str() : nullptr}; }

 private:
  std::string name_;
  double number_ = 0;
  std::string word_;
  bool is_word_ = false;
};

struct FindOptions {
  std::string objective;    // Such as "max:GB/s". Empty prefers time.
  std::string fingerprint;  // Of the source that was built. A profile of other source does not answer.
};

// A configuration. It may outlive its Profiles.
class Tuned {
 public:
  Match match() const { return static_cast<Match>(warpfit_get_match(tuned_.get())); }
  bool stale() const { return warpfit_is_stale(tuned_.get()) != 0; }
  // Whether it is a profile whose results warpfit checked.
  bool verified() const { return warpfit_is_verified(tuned_.get()) != 0; }

  std::vector<std::string> parameters() const {
    std::vector<std::string> names;
    while (const char* name = warpfit_parameter(tuned_.get(), names.size())) names.emplace_back(name);
    return names;
  }

  // T is a number, bool or std::string. Throws std::out_of_range if there is no such parameter or T cannot hold it.
  template <class T>
  T get(const std::string& parameter) const {
    if (std::optional<T> value = read<T>(parameter.c_str())) return *value;
    throw std::out_of_range("warpfit: the configuration has no parameter " + parameter + " of that type");
  }

  template <class T>
  T get(const std::string& parameter, T otherwise) const {
    return read<T>(parameter.c_str()).value_or(otherwise);
  }

 private:
  friend class Profiles;
  friend class Tuner;
  explicit Tuned(std::shared_ptr<const warpfit_tuned> tuned) : tuned_(std::move(tuned)) {}

  template <class T>
  std::optional<T> read(const char* parameter) const {
    const char* text = warpfit_get_string(tuned_.get(), parameter, nullptr);
    if (text == nullptr) return std::nullopt;
    // Two reads that agree did not fall back. A NaN as the marker would not survive -ffast-math.
    if constexpr (std::is_integral_v<T>) {
      const std::int64_t value = warpfit_get_int(tuned_.get(), parameter, 0);
      const bool whole = value != 0 || warpfit_get_int(tuned_.get(), parameter, 1) == 0;
      const bool fits =
          static_cast<std::int64_t>(static_cast<T>(value)) == value && (std::is_signed_v<T> || value >= 0);
      return whole && fits ? std::optional<T>(static_cast<T>(value)) : std::nullopt;
    } else if constexpr (std::is_floating_point_v<T>) {
      const double value = warpfit_get_double(tuned_.get(), parameter, 0);
      const bool number = !(value < warpfit_get_double(tuned_.get(), parameter, 1));
      return number ? std::optional<T>(static_cast<T>(value)) : std::nullopt;
    } else {
      return T(text);
    }
  }

  std::shared_ptr<const warpfit_tuned> tuned_;
};

// A store's profiles, in memory. Copies share them, and any thread may look up.
// A store that cannot be read gives no profiles, and error() says why.
class Profiles {
 public:
  // WARPFIT_DB, else warpfit.db.
  Profiles() : Profiles(warpfit_open(nullptr)) {}
  explicit Profiles(const char* path) : Profiles(warpfit_open(path)) {}
  explicit Profiles(const std::string& path) : Profiles(path.c_str()) {}

  static Profiles from_memory(const void* bytes, std::size_t size) {
    return Profiles(warpfit_open_memory(bytes, size));
  }
  // A string, vector or span of the store's bytes.
  template <class Bytes>
  static Profiles from_memory(const Bytes& bytes) {
    return from_memory(bytes.data(), bytes.size() * sizeof(*bytes.data()));
  }

  // Lets a profile answer although its source or problem has changed; Tuned::stale() flags it. It holds for every copy.
  void allow_stale(bool allow = true) { warpfit_allow_stale(handle_.get(), allow ? 1 : 0); }

  // Empty if the store was read.
  std::string error() const { return warpfit_error(handle_.get()); }

  // The profiles without the trials, for from_memory() in other processes.
  std::string bytes() const {
    std::size_t size = 0;
    const auto* data = static_cast<const char*>(warpfit_bytes(handle_.get(), &size));
    return {data, data + size};
  }

  // Empty where nothing fits, and the program's own defaults apply. Sizes left out keep the problem's default.
  // `sizes` is a list in braces or a container of NamedSize.
  template <class Sizes = std::initializer_list<NamedSize>>
  std::optional<Tuned> find(const std::string& problem, const Device& device, const Sizes& sizes = {},
                            const FindOptions& options = {}) const {
    const warpfit_tuned* tuned = ask(warpfit_find, problem, device, sizes, options);
    if (tuned == nullptr) return std::nullopt;
    return Tuned({handle_, tuned});
  }

  // Why find() answers as it does.
  template <class Sizes = std::initializer_list<NamedSize>>
  std::string explain(const std::string& problem, const Device& device, const Sizes& sizes = {},
                      const FindOptions& options = {}) const {
    return ask(warpfit_explain, problem, device, sizes, options);
  }

 private:
  explicit Profiles(warpfit_profiles* handle) : handle_(handle, warpfit_close) {}

  template <class Result, class Sizes>
  Result ask(Result (*function)(const warpfit_profiles*, const warpfit_request*), const std::string& problem,
             const Device& device, const Sizes& sizes, const FindOptions& options) const {
    std::vector<warpfit_size> views;
    views.reserve(sizes.size());
    for (const NamedSize& size : sizes) views.push_back(size.view());
    const warpfit_request request{problem.c_str(),
                                  {device.name.c_str(), device.arch.c_str(), device.units, device.driver.c_str()},
                                  views.data(),
                                  views.size(),
                                  options.objective.c_str(),
                                  options.fingerprint.c_str()};
    return function(handle_.get(), &request);
  }

  std::shared_ptr<warpfit_profiles> handle_;
};

}  // namespace runtime_v1
}  // namespace warpfit
