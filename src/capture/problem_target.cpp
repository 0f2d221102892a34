#include "capture/problem_target.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "capture/kernel_name.hpp"
#include "core/text.hpp"
#include "system/files.hpp"

namespace warpfit::capture {
namespace {

// Captures that kept a history wrapped the #define of a parameter in #ifndef and #endif.
std::vector<std::string> lines_without_guards(const std::string& text) {
  std::vector<std::string> lines = split(text, '\n');
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("#ifndef ") || trim(line) == "#endif"; });
  return lines;
}

// A history has no structure of today's kind, so its numbers and its copy of the code are compared.
bool history_fits(const ProblemFolder& folder, const EarlierProblem& earlier, const KernelSource& source,
                  const CapturedLaunch& launch) {
  const auto is_still_there = [&launch](const auto& value) { return launch.values.contains(value.first); };
  const auto is_as_copied = [&](const SourceFile& file) {
    const std::filesystem::path copy = folder.path() / earlier.names.source_folder() / file.name;
    return std::filesystem::is_regular_file(copy) &&
           lines_without_guards(read_text(copy)) == lines_without_guards(file.text);
  };
  return std::ranges::all_of(earlier.record.launches.front().values, is_still_there) &&
         std::ranges::all_of(source.files, is_as_copied);
}

// "flux", and then for one of several with that name "flux_float_4", "flux_2", "flux_3" and so on.
std::string name_to_try(const std::string& kernel, std::size_t attempt) {
  constexpr std::size_t longest_name = 48;
  std::string plain = split_kernel_name(kernel).plain;
  if (attempt == 0) return plain;
  if (attempt > 1) return fmt::format("{}_{}", plain, attempt);
  std::string spaced = kernel;
  std::ranges::replace_if(spaced, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  std::vector<std::string> words = split(spaced, ' ');
  std::erase(words, "");
  const std::string whole = join(words, "_");
  return whole.size() <= longest_name ? whole : plain;
}

}  // namespace

std::string structure_of(const KernelSource& source, const CapturedLaunch& launch) {
  return source.hash + "-" + layout_hash(launch);
}

ProblemTarget choose_target(const ProblemFolder& folder, const std::string& kernel, const KernelSource& source,
                            const CapturedLaunch& launch, const std::string& device, WhenItDiffers policy,
                            const std::set<std::string>& in_use) {
  const std::string plain = split_kernel_name(kernel).plain;
  std::vector<EarlierProblem> of_this_kernel = folder.problems();
  std::erase_if(of_this_kernel, [&](const EarlierProblem& earlier) {
    // A problem's winners are substituted on its one device, so a whole program gets a problem for each.
    if (policy == WhenItDiffers::start_afresh && !earlier.record.device.empty() && earlier.record.device != device)
      return true;
    return earlier.record.kernel.empty() ? earlier.names.name != plain : earlier.record.kernel != kernel;
  });

  for (const EarlierProblem& earlier : of_this_kernel) {
    const bool fits = earlier.record.structure.empty() ? history_fits(folder, earlier, source, launch)
                                                       : earlier.record.structure == structure_of(source, launch);
    const bool starts_again = policy == WhenItDiffers::replace_always && !in_use.contains(earlier.names.name);
    if (fits) return {earlier.names, earlier, !starts_again};
  }
  for (const EarlierProblem& earlier : of_this_kernel) {
    if (in_use.contains(earlier.names.name)) continue;
    if (policy == WhenItDiffers::refuse) {
      throw in_the_way(folder.path() / earlier.names.file(),
                       "this launch cannot be a size of the problem here: its code, options or buffers differ");
    }
    const bool is_out_of_date = !earlier.record.structure.starts_with(source.hash) && folder.is_unedited(earlier);
    if (policy == WhenItDiffers::replace_always || is_out_of_date) return {earlier.names, earlier};
  }

  // The user who names a kernel expects a file of that name, unless another captured kernel has it.
  const bool is_anothers =
      std::ranges::any_of(folder.problems(), [&](const EarlierProblem& other) { return other.names.name == plain; });
  if (policy != WhenItDiffers::start_afresh && !is_anothers) return {{plain}};
  for (std::size_t attempt = 0;; ++attempt) {
    const ProblemNames names{name_to_try(kernel, attempt)};
    if (folder.is_free(names)) return {names};
  }
}

}  // namespace warpfit::capture
