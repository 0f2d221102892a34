// Any bytes are a source, a compiler's log, a make rule and a list of options, and reading them loses no line.
#include <cstdint>
#include <cstdlib>

#include "core/error.hpp"
#include "core/text.hpp"
#include "device/compiler_options.hpp"
#include "measure/compile_log.hpp"
#include "source/includes.hpp"
#include "source/source_lines.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  std::string rejoined;
  for (const warpfit::SourceLine& line : warpfit::source_lines(text)) {
    rejoined.append(line.text) += '\n';
    if (line.included_name() && !line.is_include()) std::abort();
    if (line.macro().size() > line.code.size()) std::abort();
  }
  if (rejoined != text && rejoined != text + "\n") std::abort();
  warpfit::included_names(text);
  warpfit::files_in_make_rule(text, "/scratch");
  warpfit::places_of_first_error(text);
  // Without a slash or a dot, no option can name a file outside this folder, which does not exist.
  if (text.find_first_of("/.") != std::string::npos) return 0;
  try {
    warpfit::CompilerOptions::parse(warpfit::split(text, '\n'), "/no such folder");
  } catch (const warpfit::InputError&) {
    return 0;
  }
  return 0;
}
