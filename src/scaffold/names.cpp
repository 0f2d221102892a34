#include "scaffold/names.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include "core/element_type.hpp"
#include "core/text.hpp"

namespace warpfit::scaffold {
namespace {

// In lower case, split at underscores and where the case rises.
std::vector<std::string> words_of_name(const std::string& name) {
  std::string spaced;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const auto is = [&](int (*test)(int), std::size_t at) { return test(static_cast<unsigned char>(name[at])) != 0; };
    if (i > 0 && is(std::isupper, i) && is(std::islower, i - 1)) spaced += '_';
    spaced += name[i];
  }
  std::vector<std::string> words = split(lower_case(spaced), '_');
  std::erase(words, "");
  return words;
}

bool has_word_from(const std::string& name, std::string_view list) {
  return std::ranges::any_of(words_of_name(name), [&](const std::string& word) { return mentions(list, word); });
}

}  // namespace

bool suggests_tuning(const std::string& name) {
  if (has_word_from(name, "max limit warp debug")) return false;
  return suggested_block_axis(name) || has_word_from(name,
                                                     "block threads thread tile tiles tilesize tiling items unroll vec "
                                                     "vector veclen wpt ilp coarsen coarsening");
}

std::optional<std::size_t> suggested_block_axis(const std::string& name) {
  std::string word = join(words_of_name(name), "");
  if (word.size() > 2 && name[0] == 'k' && std::isupper(static_cast<unsigned char>(name[1])) != 0) word.erase(0, 1);
  const std::size_t axis = word.empty() ? std::string::npos : std::string_view("xyz").find(word.back());
  if (axis != std::string::npos) word.pop_back();
  constexpr std::string_view names =
      "block blocksize blockdim threads nthreads numthreads threadsperblock blockthreads threadblocksize tpb wg wgs "
      "wgsize localsize workgroupsize groupsize bs";
  if (word.empty() || !mentions(names, word)) return std::nullopt;
  return axis == std::string::npos ? 0 : axis;
}

bool suggests_extent(const std::string& name) {
  return has_word_from(name, "n m nx ny nz num size count len length width height depth rows cols batch");
}

std::optional<int> suggested_small_value(const std::string& name) {
  if (has_word_from(name, "inc incx incy dilation")) return 1;
  if (has_word_from(name, "radius halo pad padding ghost border order iter iters iteration iterations repeat reps"))
    return 2;
  if (has_word_from(name, "filter mask kernel ksize window")) return 3;
  return std::nullopt;
}

std::optional<double> suggested_end_of_range(const std::string& name) {
  if (has_word_from(name, "min lo low lower")) return -2;
  return has_word_from(name, "max hi high upper") ? std::optional(2.0) : std::nullopt;
}

std::string suggested_type(const std::string& name) {
  if (has_word_from(name, "index idx int integer size offset key")) return "int";
  return has_word_from(name, "complex") ? "float2" : "float";
}

std::optional<std::string> without_reference_ending(const std::string& name) {
  const std::size_t last = name.rfind('_');
  const bool ends_so =
      last != std::string::npos && has_word_from(name.substr(last), "plain ref reference naive simple gold baseline");
  return ends_so ? std::optional(name.substr(0, last)) : std::nullopt;
}

std::string NamePool::take_for(const std::string& wanted, const std::string& thing) {
  std::string& name = shared_[{wanted, thing}];
  if (name.empty()) name = take(wanted);
  return name;
}

std::string NamePool::take(std::string wanted) {
  constexpr std::string_view reserved =
      "i in is if for else and or not as from lambda pass with True False None null local random device time_ms";
  if (!is_identifier(wanted)) wanted = "argument";
  while (mentions(reserved, wanted) || parse_element_type(wanted) || !taken_.insert(wanted).second) wanted += '_';
  return wanted;
}

}  // namespace warpfit::scaffold
