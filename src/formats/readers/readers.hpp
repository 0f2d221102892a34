// One reader for each format. `header` holds the members of the file's outer object that have been read so far.
#pragma once

#include <string_view>
#include <vector>

#include "formats/json_stream.hpp"
#include "formats/recording.hpp"

namespace warpfit {

// The stream stands at the value of "cache".
RecordingFile read_kernel_tuner_cache(JsonStream& stream, Json& header);
// The stream stands at the value of "results" or "Results".
RecordingFile read_t4_results(JsonStream& stream, Json& header);
RecordingFile read_ktt_results(JsonStream& stream, Json& header);
// The stream stands at the value of "data", in a file of Kernel Tuner's store_results().
RecordingFile read_stored_results(JsonStream& stream, Json& header);
// The stream stands after the header's line.
RecordingFile read_wisdom(JsonStream& stream, const Json& header);

// Throws the InputError for a file in none of these formats.
[[noreturn]] void refuse_format(const std::string& path, const Json& header);
// Sets the file's objective from its `name`, or a list of names, with a notice where that cannot be done.
void apply_objective(const Json& name, const Json& higher_is_better, const std::string& path, RecordingFile& file);
// One number, one expression, or a list of up to three.
Size size_of_extents(const Json& extents);
// The numbers of a list, without anything else that it holds.
std::vector<double> numbers_of(const Json& list);
// Our own exports say what they hold under the key "warpfit", so that nothing is lost on the way back.
void apply_own_header(const Json& own, Context& context);

}  // namespace warpfit
