#include "measure/messages.hpp"

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

// The binding makes a field that is added to a type, and not here, a compile error.
#define WARPFIT_FIELDS(Type, ...)                                                          \
  template <class Archive>                                                                 \
  void serialize(Archive& archive, Type& whole) { /* NOLINT(bugprone-macro-parentheses) */ \
    auto& [__VA_ARGS__] = whole;                                                           \
    archive(__VA_ARGS__);                                                                  \
  }

namespace warpfit {

template <class Archive>
void save(Archive& archive, const Value& value) {
  archive(value.storage());
}

template <class Archive>
void load(Archive& archive, Value& value) {
  Value::Storage storage;
  archive(storage);
  std::visit([&value](auto& held) { value = Value(std::move(held)); }, storage);
}

template <class Archive>
void save(Archive& archive, const NamedValues& values) {
  archive(std::vector<NamedValues::Entry>(values.begin(), values.end()));
}

template <class Archive>
void load(Archive& archive, NamedValues& values) {
  std::vector<NamedValues::Entry> entries;
  archive(entries);
  for (auto& [name, value] : entries) values.set(name, std::move(value));
}

template <class Archive>
void save(Archive& archive, const Expression& expression) {
  archive(expression.text(), expression.place());
}

template <class Archive>
void load(Archive& archive, Expression& expression) {
  std::string text;
  Place place;
  archive(text, place);
  expression = Expression(std::move(text), std::move(place));
}

WARPFIT_FIELDS(Place, file, line)
WARPFIT_FIELDS(Parameter, name, values, default_value, place, overrides, launch_bounds, fixes)
WARPFIT_FIELDS(SpaceSpec, parameters, constraints)
WARPFIT_FIELDS(SourceFile, name, text)
WARPFIT_FIELDS(NamedExpression, name, expression)
WARPFIT_FIELDS(RandomFill, low, high, seed)
WARPFIT_FIELDS(FileFill, path, pattern)
WARPFIT_FIELDS(FieldFill, field, fill)
WARPFIT_FIELDS(PartSpec, at, type)
WARPFIT_FIELDS(BufferTolerance, rtol, atol)
WARPFIT_FIELDS(BufferSpec, name, type, count, role, fill, expected, symbol, place, parts, field_fills, unordered,
               tolerance, combine, perturb)
WARPFIT_FIELDS(ArgumentSpec, kind, name, value, members, field)
WARPFIT_FIELDS(VariableSpec, name, value, place)
WARPFIT_FIELDS(LoopSpec, variable, values)
WARPFIT_FIELDS(LaunchSpec, kernel, grid, block, shared, args, place, loop, cooperative)
WARPFIT_FIELDS(Tolerance, rtol, atol)
WARPFIT_FIELDS(ArgumentValue, name, argument, offset, bytes)
WARPFIT_FIELDS(CallSite, object, address)
WARPFIT_FIELDS(SeenLaunch, size, code, shape, listed_shape, share, size_arguments, constant_arguments, other_integers,
               callers, values)
WARPFIT_FIELDS(OriginalFile, copy, path, hash)
WARPFIT_FIELDS(CaptureRecord, kernel, device, structure, parameter_options, size_keys, files, source_root, build_macros,
               launches, code_as_written, entries_as_written, later_edits)
WARPFIT_FIELDS(KernelSpec, language, source, headers, include_dirs, options, defines, macro_style, buffers, launches,
               reference, tolerance, variables, compiler, folder, inputs, other_sizes, capture)
WARPFIT_FIELDS(FamilySpec, family)
WARPFIT_FIELDS(OutputPattern, name, regex, place)
WARPFIT_FIELDS(CommandSpec, folder, build, run, check, environment, time, unit_ms, metrics, inputs, place)
WARPFIT_FIELDS(StartSpec, values, when, place)
WARPFIT_FIELDS(Problem, name, description, location, size, cpu_size, space, metrics, body, unrunnable, warnings, starts,
               defaults, prefer, guesses, unconfirmed_launch)
WARPFIT_FIELDS(Instance, problem, size, device, defaults, compiler)

WARPFIT_FIELDS(DeviceIdentity, name, arch, units, backend, is_cpu)
WARPFIT_FIELDS(DeviceInfo, identity, index, uuid, driver, warp_size, max_threads, max_block, max_grid, max_shared_bytes,
               l2_bytes, memory_bytes, cooperative_launch, peak_gb_per_s, peak_f32_gflops, peak_f64_gflops, macros)
WARPFIT_FIELDS(Context, problem, fingerprint, device, driver, compiler, size, timing, origin, reference, kept_for)
WARPFIT_FIELDS(SourceEdit, file, offset, length, text)
WARPFIT_FIELDS(Program, language, source, headers, include_dirs, includes_hash, defines, preamble, options, kernels,
               symbols, parameters, folder, edits, compiler_macros, withheld_defines)
WARPFIT_FIELDS(ParameterInfo, size, kind, pointee)
WARPFIT_FIELDS(KernelInfo, name, lowered, registers, scalar_registers, spill_bytes, stack_bytes, shared_bytes,
               max_threads, parameters)
WARPFIT_FIELDS(Binary, image, kernels, symbols)
WARPFIT_FIELDS(CompileResult, status, log, binary, files_read)
WARPFIT_FIELDS(CompilerChoice, name, sanitize)
WARPFIT_FIELDS(Resources, registers, spill_bytes, shared_bytes, occupancy)
WARPFIT_FIELDS(MetricSamples, name, values)
WARPFIT_FIELDS(PerturbedCheck, passed, why_impossible)
WARPFIT_FIELDS(Outcome, status, message, time_ms, samples_ms, cut_short, throttled, metrics, resources, compile_ms,
               measure_ms, variant, metric_samples, drift, perturbed, wrote_out_of_bounds)
WARPFIT_FIELDS(ProcessOptions, folder, environment, timeout_s)
WARPFIT_FIELDS(ProcessResult, exit_code, signal, timed_out, out, err, wall_ms)

WARPFIT_FIELDS(Objective, metric, maximise)
WARPFIT_FIELDS(MeteredGoal, meters, objective, best_cost)
WARPFIT_FIELDS(SamplingGoal, best_ms, samples, metered)
WARPFIT_FIELDS(ComparisonRules, least_rounds, most_rounds, seconds, verify_again, meters, with_rivals, with_copy)
WARPFIT_FIELDS(ComparedVariant, name, outcome, rounds)
WARPFIT_FIELDS(Comparison, variants, rivals, copy_gb_per_s)
WARPFIT_FIELDS(RemoteError, bad_input, message)
WARPFIT_FIELDS(ProbeRequest, backend)
WARPFIT_FIELDS(Probe, devices, reason, remedy)
WARPFIT_FIELDS(OpenCompiler, target, choice)
WARPFIT_FIELDS(CompileRequest, program, listing)
WARPFIT_FIELDS(Text, text)
WARPFIT_FIELDS(CodeGeneration, is_under_way)
WARPFIT_FIELDS(OpenMeasurer, instance, reference, cold, drift_reference)
WARPFIT_FIELDS(SetUpReply, outcome, notices)
WARPFIT_FIELDS(PerturbRequest, step)
WARPFIT_FIELDS(DriftReference, variant, usual_ms)
WARPFIT_FIELDS(Variant, config, binaries)
WARPFIT_FIELDS(TrialRequest, variant, goal)
WARPFIT_FIELDS(ComparisonRequest, variants, rules)
WARPFIT_FIELDS(ProcessRequest, arguments, options, patterns, meter, device)
WARPFIT_FIELDS(ProcessReply, process, outcome, meter_error)
WARPFIT_FIELDS(RemoteOpen, task)
WARPFIT_FIELDS(RemoteDevice, context, device, depth, place)
WARPFIT_FIELDS(RemoteJob, config, goal, of_default)
WARPFIT_FIELDS(Trial, config, outcome)
WARPFIT_FIELDS(RemoteComparison, configs, rules, of_default)
WARPFIT_FIELDS(RemoteStop, last)

std::string encode_message(const Message& message) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive archive(stream);
  archive(message);
  return std::move(stream).str();
}

Message decode_message(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  cereal::BinaryInputArchive archive(stream);
  Message message;
  archive(message);
  return message;
}

RemoteError current_remote_error() {
  try {
    throw;
  } catch (const InputError& error) {
    return {true, error.what()};
  } catch (const Unavailable& error) {
    return {false, error.what() + std::string("; ") + error.remedy()};
  } catch (const std::bad_alloc&) {
    return {false, "out of memory on the host"};
  } catch (const std::exception& error) {
    return {false, error.what()};
  }
}

void throw_remote_error(const RemoteError& error) {
  if (error.bad_input) throw InputError(error.message);
  throw JobError(error.message);
}

}  // namespace warpfit
