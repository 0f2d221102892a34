#include "source/layout_checks.hpp"

#include <fmt/core.h>

#include "source/source_lines.hpp"

namespace warpfit {

SourceEdit layout_checks(const Program& program, const std::vector<LayoutFacts>& facts) {
  std::string text = R"(

#ifdef __CUDACC_RTC__
#define WARPFIT_OFFSET(type, field) __INTADDR__(&((type*)0)->field)
#else
#define WARPFIT_OFFSET(type, field) __builtin_offsetof(type, field)
#endif
)";
  text += line_mark("the check of layouts", 1);
  const char* assertion = program.language == Language::opencl ? "_Static_assert" : "static_assert";
  for (const auto& [type, conditions] : facts) {
    for (const std::string& condition : conditions) {
      text += fmt::format(
          "{}(({}), \"this compiler lays out {} otherwise than libclang, for which {}, so results could not be "
          "checked. "
          "Does an #if choose the layout by compiler?\");\n",
          assertion, condition, type, condition);
    }
  }
  return {.file = program.source.name, .offset = program.source.text.size(), .text = text};
}

}  // namespace warpfit
