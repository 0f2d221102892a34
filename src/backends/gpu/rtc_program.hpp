// One program of a run-time compiler. NVRTC and hiprtc have the same functions under different names, which `Rtc`
// holds.
#pragma once

#include <string>
#include <vector>

#include "backends/gpu/dialect.hpp"
#include "core/error.hpp"

namespace warpfit::gpu {

template <class Rtc>
class RtcProgram {
 public:
  RtcProgram(const Rtc& rtc, const Sources& sources) : rtc_(rtc) {
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const SourceFile& header : sources.headers) {
      names.push_back(header.name.c_str());
      texts.push_back(header.text.c_str());
    }
    // The text names its own file in line marks. A fixed name here keeps paths out of the image.
    check(rtc_.create(&handle_, sources.text.c_str(), Rtc::source_name, static_cast<int>(names.size()), texts.data(),
                      names.data()));
  }
  RtcProgram(const RtcProgram&) = delete;
  RtcProgram& operator=(const RtcProgram&) = delete;
  ~RtcProgram() { static_cast<void>(rtc_.destroy(&handle_)); }

  typename Rtc::Handle handle() const { return handle_; }

  // Whether it built. `log` receives the diagnostics.
  bool compile(const std::vector<std::string>& options, std::string& log) {
    std::vector<const char*> pointers;
    pointers.reserve(options.size());
    for (const std::string& option : options) pointers.push_back(option.c_str());
    const auto result = rtc_.compile(handle_, static_cast<int>(pointers.size()), pointers.data());
    log = text(rtc_.log_size, rtc_.log);
    if (result != Rtc::success && log.empty()) log = rtc_.error_string(result);
    return result == Rtc::success;
  }

  // An output that is fetched in two calls, its size and then its bytes.
  template <class Size, class Fetch>
  std::string bytes(Size size_of, Fetch fetch) const {
    std::size_t size = 0;
    check(size_of(handle_, &size));
    std::string output(size, '\0');
    if (size > 0) check(fetch(handle_, output.data()));
    return output;
  }

  template <class Size, class Fetch>
  std::string text(Size size_of, Fetch fetch) const {
    std::string output = bytes(size_of, fetch);
    std::erase(output, '\0');
    return output;
  }

  template <class Result>
  void check(Result result) const {
    if (result != Rtc::success)
      throw JobError(std::string("the run-time compiler failed: ") + rtc_.error_string(result));
  }

 private:
  const Rtc& rtc_;
  typename Rtc::Handle handle_ = nullptr;
};

}  // namespace warpfit::gpu
