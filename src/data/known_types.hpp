// The types that a problem names and that its kernels take, as far as they can be known on this machine.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/problem.hpp"
#include "frontend/declarations.hpp"

namespace warpfit {

// What `type` says once a size that holds a type is replaced by its value: "f32", "Particle".
std::string type_spelling(const std::string& type, const NamedValues& scope);
// The spellings, among all that the problem uses, that only its source can explain.
std::vector<std::string> source_type_names(const KernelSpec& kernel, const NamedValues& scope);

class KnownTypes {
 public:
  // Only the plain number types.
  KnownTypes() = default;
  explicit KnownTypes(std::shared_ptr<const Declarations> declarations) : declarations_(std::move(declarations)) {}

  // Throws InputError for a type that is not known.
  SourceType named(const std::string& type, const NamedValues& scope, const Place& place) const;
  // Null where the front end cannot tell.
  const KernelSignature* signature(const std::string& kernel) const;
  const SourceType* variable(const std::string& name) const;
  // Why the front end knows nothing of this kernel, variable or type.
  std::string why_unknown(const std::string& name) const;

 private:
  std::shared_ptr<const Declarations> declarations_ = std::make_shared<Declarations>();
};

}  // namespace warpfit
