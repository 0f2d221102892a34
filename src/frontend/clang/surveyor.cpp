#include "frontend/clang/surveyor.hpp"
namespace warpfit::frontend {
Survey survey_unit(const TranslationUnit&, const std::vector<std::pair<std::string, Cursor>>&, Declarations&) {
  return {};
}
}  // namespace warpfit::frontend
