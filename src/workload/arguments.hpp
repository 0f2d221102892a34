// A launch's `args`, or a variable's value, as the bytes that the device takes, checked against the source's types.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/problem.hpp"
#include "data/buffer_layout.hpp"
#include "data/known_types.hpp"
#include "device/device.hpp"

namespace warpfit {

struct BufferView {
  DevicePointer pointer;
  const BufferLayout* layout = nullptr;
};

// What arguments may refer to.
struct ArgumentScope {
  const NamedValues& values;
  const KnownTypes& types;
  std::function<BufferView(const std::string&)> buffer_named;
  Language language = Language::cuda;
  // Told of each pointer into a buffer whose target type the source gives.
  std::function<void(const std::string& buffer, std::size_t byte_offset, const SourceType& pointee)> on_pointer;
};

struct PackedValue {
  Argument::Kind kind = Argument::Kind::value;
  ParameterInfo info;
  Bytes bytes;
};

// `subject` starts its messages: "argument 2 of scale". `wanted` is null where the source's type is not known, and
// `why_unknown` then says why. Throws InputError.
PackedValue pack_value(const ArgumentSpec& value, const SourceType* wanted, const ArgumentScope& scope,
                       const std::string& subject, const std::string& why_unknown);

class PackedArguments {
 public:
  // `built` is the signature as the back end knows it. Throws InputError for an argument that does not fit it, or that
  // does not fit the types that the source gives `kernel`.
  PackedArguments(const LaunchSpec& launch, const std::string& kernel,
                  const std::optional<std::vector<ParameterInfo>>& built, const ArgumentScope& scope);

  // Valid while this object lives, also after it is moved.
  const std::vector<Argument>& views() const { return views_; }

 private:
  std::vector<PackedValue> values_;
  std::vector<Argument> views_;
};

// Equal for equal values, with no device and no signature. Throws InputError for a number that its type cannot hold.
std::string argument_key(const ArgumentSpec& argument, const NamedValues& scope);

}  // namespace warpfit
