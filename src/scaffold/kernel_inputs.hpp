// The numbers and buffers that a kernel is given, through its arguments, their fields, and device variables.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scaffold/chosen_kernel.hpp"
#include "scaffold/footprint.hpp"
#include "scaffold/launch_site.hpp"
#include "scaffold/name_pool.hpp"

namespace warpfit::scaffold {

struct KernelInput {
  enum class Kind : std::uint8_t { integer, other_number, buffer, local_memory, structure, unsupported };

  Kind kind = Kind::unsupported;
  std::string name;   // In the problem file, should it become a size or a buffer.
  std::string field;  // In the struct that holds it. Empty for an element of an array.
  const SourceType* type = nullptr;
  std::optional<std::size_t> argument;  // Which of the kernel's it is, or is part of.
  Binding binding;                      // Without its value.
  std::optional<double> host_value;     // What the source's own host code gives it.
  std::string symbol;                   // The device variable that it is.
  bool is_constant_memory = false;
  bool has_initializer = false;
  std::vector<KernelInput> members;

  // What a buffer holds. An array of arrays is a longer array.
  const SourceType& element() const;
  // Whether the kernel cannot write to this buffer.
  bool is_const() const;
};

struct KernelInputs {
  std::vector<KernelInput> arguments;
  std::vector<KernelInput> variables;

  // All of one kind, at any depth.
  std::vector<const KernelInput*> of_kind(KernelInput::Kind kind) const;
};

KernelInputs list_inputs(const ChosenKernel& chosen, const LaunchSite& site, NamePool& names);

}  // namespace warpfit::scaffold
