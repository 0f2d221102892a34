// How warpfit and the libraries that it injects into a program talk. They share nothing but a folder, the spool, so
// the program may be many processes, on any node that sees that folder.
#pragma once

#include <cstddef>
#include <cstdint>

namespace warpfit::capture {

constexpr const char* spool_variable = "WARPFIT_CAPTURE_SPOOL";
constexpr const char* kernel_variable = "WARPFIT_CAPTURE_KERNEL";  // Empty when the kernels are only listed.
constexpr const char* skip_variable = "WARPFIT_CAPTURE_SKIP";

// warpfit holds an exclusive flock on this file for as long as it runs.
constexpr const char* lock_file = "lock";
// Every program and library that was loaded at a process's start, each path ended by a zero byte.
constexpr const char* objects_file = "objects";
// Files of TallyRecords have names that begin so.
constexpr const char* tally_prefix = "tally-";
// The process that makes this folder is the one that captures. The remaining files are inside it.
constexpr const char* launch_folder = "launch";

// These three are lists of records, "KEY VALUE" and a zero byte, and each appears whole or not at all.
//
// CUDA and HIP do not say what a kernel's arguments are, so the library asks:
//   kernel MANGLED_NAME        api cuda|hip
constexpr const char* question_file = "question";
// warpfit answers from the source. It calls the capture off by removing the question.
//   argument BYTES             variable NAME        pointer OFFSET (in the argument or variable before it)
constexpr const char* answer_file = "answer";
// What was captured. It is written last.
//   refused REASON, or else:
//   api, kernel, device, options, folder, each with a text
//   threads, block, required_block, offset, each with X Y Z        dimensions N        shared BYTES      cooperative
//   value HEX | local BYTES | buffer ADDRESS, one for each argument
//   memory ADDRESS BYTES       variable ADDRESS BYTES NAME        allocation ADDRESS BYTES (saved or not)
//   header NAME, for the files header-0, header-1 and so on
constexpr const char* facts_file = "facts";
constexpr const char* source_file = "source";
// The content of memory is in ADDRESS.before and, if the launch changed it, in ADDRESS.after.
constexpr const char* before_suffix = ".before";
constexpr const char* after_suffix = ".after";

// Timing a launch costs more than making it, so past this many launches of a kernel only a sample is timed.
constexpr std::uint64_t launches_all_timed = 256;

// One kernel in one process, followed by its name, padded to 8 bytes. A name of no bytes ends the file. The file is
// mapped into the program, so the counts survive its crash.
struct TallyRecord {
  struct Timings {
    std::uint64_t count;
    std::uint64_t nanoseconds;
  };

  std::uint64_t launches;
  Timings first;  // Of the first `launches_all_timed`.
  Timings later;
  std::uint64_t name_bytes;
};

constexpr std::size_t tally_record_bytes(std::size_t name_bytes) {
  return sizeof(TallyRecord) + (name_bytes + 7) / 8 * 8;
}

}  // namespace warpfit::capture
