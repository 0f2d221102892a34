#include "workload/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "system/hash.hpp"
#include "workload/buffer_data.hpp"
#include "workload/elements.hpp"

namespace warpfit {
namespace {

using Kind = ParameterInfo::Kind;

void pad_to(Bytes& bytes, std::size_t alignment) {
  bytes.resize((bytes.size() + alignment - 1) / alignment * alignment);
}

std::string describe(const ParameterInfo& info) {
  if (info.kind == Kind::pointer)
    return info.pointee ? fmt::format("a pointer to {}", to_string(*info.pointee)) : "a pointer";
  constexpr std::array<const char*, 5> kinds = {"a value", "", "an integer", "a float", "a struct"};
  const char* kind = kinds.at(static_cast<std::size_t>(info.kind));
  return info.size == 0 ? kind : fmt::format("{} of {} bytes", kind, info.size);
}

// Signedness is free to differ, and raw bytes may stand for anything.
bool same_elements(ElementType a, ElementType b) {
  return a == b || size_of(a) == 1 || size_of(b) == 1 ||
         (!is_floating(a) && !is_floating(b) && size_of(a) == size_of(b));
}

bool fits(const ParameterInfo& given, const ParameterInfo& wanted) {
  if (wanted.size != 0 && given.size != wanted.size) return false;
  if (wanted.kind == Kind::unknown || wanted.kind == Kind::aggregate) return true;
  return given.kind == wanted.kind &&
         (!given.pointee || !wanted.pointee || same_elements(*given.pointee, *wanted.pointee));
}

}  // namespace

PackedArguments::Packed PackedArguments::pack(const ArgumentSpec& argument, const NamedValues& scope,
                                              const BufferLookup& buffer_named) {
  Packed packed{.label = fmt::format("{}({})", argument.name, argument.value.text())};
  switch (argument.kind) {
    case ArgumentSpec::Kind::buffer: {
      const BufferView buffer = buffer_named(argument.name);
      packed = {argument.name,
                Argument::Kind::pointer,
                {sizeof(DevicePointer), Kind::pointer, buffer.type},
                sizeof(DevicePointer),
                Bytes(sizeof(DevicePointer))};
      store_element(packed.bytes.data(), 0, buffer.pointer);
      break;
    }
    case ArgumentSpec::Kind::scalar: {
      const ElementType type = resolve_type(argument.name, scope, argument.value.place());
      packed.info = {size_of(type), is_floating(type) ? Kind::floating : Kind::integer};
      packed.alignment = size_of(type);
      packed.bytes.resize(size_of(type));
      encode(argument.value.evaluate(scope), type, packed.bytes.data(), argument.value.place());
      break;
    }
    case ArgumentSpec::Kind::null:
    case ArgumentSpec::Kind::untyped:
      throw std::logic_error("no reader makes such an argument");
    case ArgumentSpec::Kind::local:
      packed.kind = Argument::Kind::local;
      packed.info.size = static_cast<std::size_t>(std::max<std::int64_t>(1, evaluate_whole(argument.value, scope)));
      break;
    case ArgumentSpec::Kind::structure:
      for (const ArgumentSpec& spec : argument.members) {
        const Packed member = pack(spec, scope, buffer_named);
        pad_to(packed.bytes, member.alignment);
        packed.bytes.insert(packed.bytes.end(), member.bytes.begin(), member.bytes.end());
        packed.alignment = std::max(packed.alignment, member.alignment);
      }
      pad_to(packed.bytes, packed.alignment);
      packed.label = "[...]";
      packed.info = {packed.bytes.size(), Kind::aggregate};
  }
  return packed;
}

PackedArguments::PackedArguments(const LaunchSpec& launch, const NamedValues& scope, const BufferLookup& buffer_named)
    : place_(launch.place) {
  for (const ArgumentSpec& argument : launch.args) arguments_.push_back(pack(argument, scope, buffer_named));
}

void PackedArguments::check_against(const Kernel& kernel, const std::string& name) const {
  const auto signature = kernel.parameters();
  if (!signature) return;
  if (signature->size() != arguments_.size()) {
    throw InputError(place_, fmt::format("the kernel {} takes {} arguments, but 'args' has {}", name, signature->size(),
                                         arguments_.size()));
  }
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    const Packed& given = arguments_[i];
    if (given.kind != Argument::Kind::local && !fits(given.info, (*signature)[i])) {
      throw InputError(place_, fmt::format("argument {} of {} is {}, but 'args' gives \"{}\", {}", i + 1, name,
                                           describe((*signature)[i]), given.label, describe(given.info)));
    }
  }
}

std::vector<Argument> PackedArguments::views() const {
  std::vector<Argument> views;
  views.reserve(arguments_.size());
  for (const Packed& packed : arguments_) views.push_back({packed.kind, packed.bytes.data(), packed.info.size});
  return views;
}

std::string PackedArguments::key() const {
  Hasher hasher;
  for (const Packed& packed : arguments_) {
    hasher.add(std::to_string(packed.info.size))
        .add({reinterpret_cast<const char*>(packed.bytes.data()), packed.bytes.size()});
  }
  return hasher.hex();
}

}  // namespace warpfit
