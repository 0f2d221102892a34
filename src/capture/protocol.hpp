// How warpfit and the libraries that it injects into a program talk. They share nothing but a folder, the spool, so
// the program may be many processes, on any node that sees that folder.
//
// A list of records is "KEY VALUE" and a zero byte for each. Such a file appears whole or not at all.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "capture/launch_outcome.hpp"

namespace warpfit::capture {

constexpr const char* spool_variable = "WARPFIT_CAPTURE_SPOOL";
// One of the next three. With anything else the libraries pass every call on.
constexpr const char* task_variable = "WARPFIT_CAPTURE_TASK";
constexpr const char* listing_task = "list";
constexpr const char* recording_task = "record";
constexpr const char* substituting_task = "substitute";
// While listing or substituting, the nanoseconds that the host sleeps at each launch.
constexpr const char* delay_variable = "WARPFIT_CAPTURE_DELAY";

// warpfit holds an exclusive flock on this file for as long as it runs.
constexpr const char* lock_file = "lock";
// The launches to record, as a list of records:
//   limit BYTES, and then for each launch: kernel NAME        code CODE        shape SHAPE        skip N
constexpr const char* wanted_file = "wanted";
// The winners to substitute, as bundle.hpp encodes them.
constexpr const char* bundle_file = "bundle";
// Where the image of a row had to be linked, the executable is in linked-0, linked-1 and so on, by the row's index.
constexpr const char* linked_prefix = "linked-";
// The programs and libraries that were loaded, each path ended by a zero byte.
constexpr const char* objects_file = "objects";
// Files of TallyRecords have names that begin so.
constexpr const char* tally_prefix = "tally-";
// Wanted launches have the folders launch-0, launch-1 and so on. The process that makes one is the one that saves that
// launch. The remaining files are inside it.
constexpr const char* launch_prefix = "launch-";

// CUDA and HIP do not say what a kernel's arguments are, so the library asks, with the facts that it has so far:
//   api, kernel, device, code, object, each with a text        argument_bytes N N ... (where they are known)
constexpr const char* question_file = "question";
// The fat binary that holds the kernel, as the program registered it. It is written before the question.
constexpr const char* module_file = "module";
// warpfit answers. It calls the capture off by removing the question.
//   argument BYTES             variable NAME        pointer OFFSET (in the argument or variable before it)
//   pointer any: each aligned word of the argument before it that leads into an allocation
constexpr const char* answer_file = "answer";
// What was captured. It is written last.
//   refused REASON, or else:
//   api, kernel, device, code, shape, object, options, folder, each with a text
//   threads, block, required_block, offset, each with X Y Z        dimensions N        shared BYTES      cooperative
//   value HEX | local BYTES | buffer ADDRESS, one for each argument
//   memory ADDRESS BYTES       variable ADDRESS BYTES NAME        allocation ADDRESS BYTES (saved or not)
//   unregistered NAME          caller ADDRESS OBJECT
//   header NAME, for the files header-0, header-1 and so on        unit OPTIONS, for unit-0, unit-1 and so on
constexpr const char* facts_file = "facts";
constexpr const char* source_file = "source";
constexpr const char* header_prefix = "header-";
constexpr const char* unit_prefix = "unit-";
// The content of memory is in ADDRESS.before and, if the launch changed it, in ADDRESS.after.
constexpr const char* before_suffix = ".before";
constexpr const char* after_suffix = ".after";

constexpr std::uint64_t most_saved_bytes(std::uint64_t memory_bytes) { return 2 * memory_bytes; }

// Timing a launch costs more than making it, so past this many launches of a shape only a sample is timed.
constexpr std::uint64_t launches_all_timed = 256;
// A kernel whose grid shrinks at every step has thousands of shapes, and none of them matters.
constexpr std::size_t most_shapes = 256;

// The launches of one kernel with one shape in one process. When substituting, all shapes are counted together. The
// file is mapped into the program, so the counts survive its crash. Three parts follow the record:
//   - a list of records: api, kernel, code, device, shape, threads, block, buffer_bytes, argument_bytes, first
//   - the bytes of the arguments at the first launch, one argument after another
//   - as many bytes again, which are zero until a launch differs from the first in that byte
// Padding to 8 bytes follows those. A record with no text ends the file.
//
// The launches that one row of the bundle replaced have a record too. Its list has `row INDEX` and no shape, and in
// place of the arguments it has an IntegerRange for each of the row's range guards: the values that those launches had.
struct TallyRecord {
  struct Timings {
    std::uint64_t count;
    std::uint64_t nanoseconds;
  };

  std::uint64_t launches;
  Timings first;  // Of the first `launches_all_timed`.
  Timings later;
  std::array<std::uint64_t, launch_outcome_count> outcomes;
  std::uint64_t argument_bytes;
  std::uint64_t text_bytes;
};

constexpr std::size_t tally_record_bytes(std::size_t text_bytes, std::size_t argument_bytes) {
  return sizeof(TallyRecord) + (text_bytes + 2 * argument_bytes + 7) / 8 * 8;
}

}  // namespace warpfit::capture
