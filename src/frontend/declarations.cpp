#include "frontend/declarations.hpp"

namespace warpfit {

std::shared_ptr<const Declarations> read_declarations(const Program&, const DeclarationRequest&) {
  return std::make_shared<const Declarations>(Declarations{.unavailable = "this warpfit was built without libclang"});
}

}  // namespace warpfit
