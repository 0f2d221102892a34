// What tells one kernel from another of the same name, and from its own self before an edit.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warpfit::capture {

// A 128-bit hash of a sequence of fields. The Hasher of src/system would bring shared libraries into the program.
class Digest {
 public:
  Digest& add(std::string_view field);
  std::string hex() const;

 private:
  std::string fields_;
};

struct KernelIdentity {
  std::string api;
  std::string symbol;  // As the program registered it.
  std::string device;  // Its name.
  std::string code;    // From code_text().
};

// KernelUse::code. `program` stands for the source or binary, with its headers and options, and `is_checked` says
// whether it covers all of those. `device` must also tell the driver's version.
std::string code_text(std::string_view symbol, std::string_view program, bool is_checked, std::string_view device);

bool is_checked_code(std::string_view code);
bool differ_only_in_device(std::string_view code, std::string_view other);

}  // namespace warpfit::capture
