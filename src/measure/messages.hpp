// What the tuner and its workers say to each other. Each request has one reply, or else a RemoteError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "device/backend.hpp"
#include "measure/probe.hpp"
#include "measure/sampling.hpp"
#include "system/process.hpp"
#include "workload/workload.hpp"

namespace warpfit {

// An exception, on its way to the other process.
struct RemoteError {
  bool bad_input = false;
  std::string message;
};

// Answered by a Probe.
struct ProbeRequest {
  std::string backend;
};

// Answered by Text: the compiler's identity.
struct OpenCompiler {
  DeviceInfo target;
  CompilerChoice choice;
};

// Answered by a CompileResult, or by Text for a listing.
struct CompileRequest {
  Program program;
  std::optional<Listing> listing;
};

struct Text {
  std::string text;
};

struct Variant {
  Configuration config;
  std::vector<Binary> binaries;
};

// The variant that is run again to see whether the device's speed has changed, and its time before any change.
struct DriftReference {
  Variant variant;
  double usual_ms = 0;
};

// Answered by a SetUpReply.
struct OpenMeasurer {
  Instance instance;
  std::vector<Binary> reference;
  bool cold = false;
  std::optional<DriftReference> drift_reference;
};

struct SetUpReply {
  Outcome outcome;  // Its time is how long set-up took.
  std::vector<std::string> notices;
};

// The steps by which perturbed data is made. Either may take the worker down.
enum class PerturbStep : std::uint8_t { find_overwritten_integers, add_data };

// Answered by an Outcome. If that is a failure, the worker is of no more use.
struct PerturbRequest {
  PerturbStep step = PerturbStep::add_data;
};

// Answered by an Outcome.
struct TrialRequest {
  Variant variant;
  SamplingGoal goal;
};

// From a measuring worker, ahead of its reply: the driver has started, or has finished, generating a kernel's code.
struct CodeGeneration {
  bool is_under_way = false;
};

// Answered by a Comparison.
struct ComparisonRequest {
  std::vector<Variant> variants;
  ComparisonRules rules;
};

// Answered by a ProcessReply.
struct ProcessRequest {
  std::vector<std::string> arguments;
  ProcessOptions options;
  std::optional<CommandSpec> patterns;  // How to read a sample from the output, which is too large to send whole.
  // If a meter is named, the program runs again and again instead, for one sample of that meter on `device`.
  std::string meter;
  DeviceInfo device;
};

struct ProcessReply {
  ProcessResult process;  // With only enough of its output for a message.
  Outcome outcome;
  std::string meter_error;
};

// From MPI rank 0 to the others.
struct RemoteOpen {  // Answered by a RemoteDevice.
  std::size_t task = 0;
};
struct RemoteDevice {
  Context context;
  DeviceInfo device;
  std::size_t depth = 1;  // How many jobs keep it busy.
  std::string place;      // See device_place().
};
struct RemoteJob {  // Answered by a Trial, in any order.
  Configuration config;
  SamplingGoal goal;
  std::optional<Outcome> of_default;
};
struct RemoteComparison {  // Answered by a Comparison.
  std::vector<Configuration> configs;
  ComparisonRules rules;
  std::optional<Outcome> of_default;
};
struct RemoteStop {  // Drops the jobs in hand. Answered by itself, unless it is the last.
  bool last = false;
};

using Message = std::variant<RemoteError, ProbeRequest, Probe, OpenCompiler, CompileRequest, CompileResult, Text,
                             OpenMeasurer, SetUpReply, PerturbRequest, TrialRequest, Outcome, ComparisonRequest,
                             Comparison, ProcessRequest, ProcessReply, RemoteOpen, RemoteDevice, RemoteJob, Trial,
                             RemoteComparison, RemoteStop, CodeGeneration>;

std::string encode_message(const Message& message);
Message decode_message(std::string_view bytes);

// The exception being handled, as a message; and back.
RemoteError current_remote_error();
[[noreturn]] void throw_remote_error(const RemoteError& error);

template <class Reply>
Reply expect_reply(Message message) {
  if (const auto* error = std::get_if<RemoteError>(&message)) throw_remote_error(*error);
  return std::get<Reply>(std::move(message));
}

}  // namespace warpfit
