// The functions that the driver supplies to device code: printf, assert, malloc and free.
#include <fmt/core.h>

#include <cstdio>
#include <cstring>

#include "backends/cpu/ptx/decoder.hpp"

namespace warpfit::ptx {
namespace {

// One lane's arguments and result, which lie in its frame.
class LibraryCall {
 public:
  LibraryCall(const Warp& warp, const Instruction& instruction, unsigned lane)
      : call_(warp.kernel->calls[instruction.offset]),
        frame_(std::bit_cast<std::byte*>(warp.window(Space::local).base + warp.row(instruction.operands[2])[lane])) {}

  Bits argument(std::size_t index) const {
    Bits value = 0;
    std::memcpy(&value, frame_ + call_.arguments[index].offset, std::min(call_.arguments[index].bytes, sizeof(value)));
    return value;
  }
  const char* text(std::size_t index) const { return std::bit_cast<const char*>(argument(index)); }
  void give(Bits value) const {
    for (const Slot& result : call_.results)
      std::memcpy(frame_ + result.offset, &value, std::min(result.bytes, sizeof(value)));
  }

 private:
  const Call& call_;
  std::byte* frame_;
};

// The values follow each other in memory, each aligned to its size.
class PrintedValues {
 public:
  explicit PrintedValues(Bits address) : address_(address) {}

  template <class T>
  T next() {
    T value;
    address_ = align_up(address_, sizeof(T)) + sizeof(T);
    std::memcpy(&value, std::bit_cast<const void*>(address_ - sizeof(T)), sizeof(T));
    ++count_;
    return value;
  }
  Bits count() const { return count_; }

 private:
  Bits address_;
  Bits count_ = 0;
};

template <class T>
std::string printed(const std::string& conversion, T value) {
  std::string text(static_cast<std::size_t>(std::max(std::snprintf(nullptr, 0, conversion.c_str(), value), 0)), '\0');
  std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
  return text;
}

std::string print_conversion(std::string conversion, PrintedValues& values) {
  for (std::size_t star = conversion.find('*'); star != std::string::npos; star = conversion.find('*')) {
    conversion.replace(star, 1, std::to_string(values.next<int>()));
  }
  const auto ends_in = [&](std::string_view letters) {
    return letters.find(conversion.back()) != std::string_view::npos;
  };
  const bool is_long = conversion.find_first_of("lzjt") != std::string::npos;
  if (ends_in("diouxX") && is_long) return printed(conversion, values.next<long long>());
  if (ends_in("diouxXc")) return printed(conversion, values.next<int>());
  if (ends_in("eEfFgGaA")) return printed(conversion, values.next<double>());
  if (ends_in("sp") && !is_long) return printed(conversion, values.next<const char*>());
  return conversion == "%%" ? "%" : conversion;
}

void print_lanes(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_lanes(lanes, [&](unsigned lane) {
    const LibraryCall call(warp, instruction, lane);
    if (call.text(0) == nullptr) return call.give(~Bits{0});
    PrintedValues values(call.argument(1));
    std::string text;
    for (std::string_view rest = call.text(0); !rest.empty();) {
      const bool converts = rest[0] == '%';
      const std::size_t length =
          converts ? std::min(rest.find_first_not_of("-+ #.*0123456789hlzjt", 1), rest.size() - 1) + 1 : 1;
      text += converts ? print_conversion(std::string(rest.substr(0, length)), values) : rest.substr(0, 1);
      rest.remove_prefix(length);
    }
    std::fwrite(text.data(), 1, text.size(), stdout);
    call.give(values.count());
  });
  std::fflush(stdout);
}

void fail_assertion(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_lanes(lanes, [&](unsigned lane) {
    warp.fail(instruction, lane, fmt::format("assertion failed: {}", LibraryCall(warp, instruction, lane).text(0)));
  });
}

void allocate_for_lanes(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_lanes(lanes, [&](unsigned lane) {
    const LibraryCall call(warp, instruction, lane);
    call.give(warp.kernel->module->heap().allocate(call.argument(0)));
  });
}

void free_for_lanes(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_lanes(lanes, [&](unsigned lane) {
    const Bits address = LibraryCall(warp, instruction, lane).argument(0);
    if (address != 0 && !warp.kernel->module->heap().release(address)) {
      warp.fail(instruction, lane, "free() was given memory that is not allocated");
    }
  });
}

}  // namespace

Handler library_function(std::string_view name, const Call& call) {
  const std::size_t arguments = call.arguments.size();
  if (name == "vprintf" && arguments == 2) return print_lanes;
  if (name == "__assertfail" && arguments > 0) return fail_assertion;
  if (name == "malloc" && arguments == 1) return allocate_for_lanes;
  if (name == "free" && arguments == 1) return free_for_lanes;
  return nullptr;
}

}  // namespace warpfit::ptx
