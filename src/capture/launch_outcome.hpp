// What became of a launch while winners were being substituted.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace warpfit::capture {

// Every outcome but the first means that the launch ran as the program asked.
enum class LaunchOutcome : std::uint8_t {
  replaced,
  no_winner,
  other_code,
  unknown_code,
  other_device,
  other_shape,
  other_buffers,
  other_arguments,
  other_integers,
  special_launch,
  pending_error,
  device_variable,
  not_loaded,
  refused,
};

constexpr std::size_t launch_outcome_count = static_cast<std::size_t>(LaunchOutcome::refused) + 1;

struct LaunchOutcomeText {
  std::string_view name;    // For JSON.
  std::string_view reason;  // Completes "12 launches were not replaced, because ...".
};

constexpr LaunchOutcomeText text_of(LaunchOutcome outcome) {
  constexpr std::array<LaunchOutcomeText, launch_outcome_count> texts = {{
      {"replaced", ""},
      {"no_winner", "the kernel has no winner"},
      {"other_code", "the kernel's code or build options are not those that were tuned"},
      {"unknown_code", "the kernel's code cannot be checked, as when a macro names a header"},
      {"other_device", "the device or its driver is not the one that was tuned"},
      {"other_shape", "no winner was verified for that launch shape"},
      {"other_buffers", "no winner was verified for buffers of those sizes, or aliased in that way"},
      {"other_arguments", "no winner was verified for those values of the arguments"},
      {"other_integers", "an integer argument had a value that the winner was not tried with; tune with this input"},
      {"special_launch", "the launch is cooperative, has attributes, or is being recorded into a graph"},
      {"pending_error", "the runtime held an error that the program had not fetched"},
      {"device_variable", "the winner would not share the program's variables on the device"},
      {"not_loaded", "the driver could not load the winner"},
      {"refused", "the driver refused the winner's launch"},
  }};
  return texts[static_cast<std::size_t>(outcome)];
}

}  // namespace warpfit::capture
