#include "capture/captured_problem.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "system/hash.hpp"

namespace warpfit::capture {
namespace {

namespace fs = std::filesystem;

constexpr const char* late_key = "late launch";

std::set<std::string> names_in_use(const KernelSource& source, const CapturedLaunch& launch) {
  std::set<std::string> names = {"BLOCK", "BLOCK_X", "BLOCK_Y", "BLOCK_Z", "GRID"};
  for (const auto& define : source.defines) names.insert(define.first);
  for (const CapturedBuffer& buffer : launch.buffers) names.insert(buffer.name);
  return names;
}

SeenLaunch seen_launch_of(const SavedLaunch& saved) {
  SeenLaunch seen{
      .code = saved.facts.code, .shape = saved.facts.shape, .listed_shape = saved.listed_shape, .share = saved.share};
  for (const ArgumentValue& number : saved.launch.numbers) {
    if (was_always(number, saved.kernel_arguments)) seen.constant_arguments.push_back(number);
  }
  for (const ArgumentValue& integer : saved.launch.integer_arguments) {
    const bool is_constant = std::ranges::count(seen.constant_arguments, integer.name, &ArgumentValue::name) > 0;
    if (!is_constant) seen.other_integers.push_back(integer);
  }
  for (const CodeAddress& caller : saved.facts.callers) seen.callers.push_back({caller.object, caller.address});
  return seen;
}

// Where it is not known what varied, every size is taken, so that a winner is kept to this very launch.
std::vector<ArgumentValue> size_arguments_of(const SavedLaunch& saved, const CapturedSizes& sizes) {
  std::vector<ArgumentValue> arguments;
  for (const ArgumentValue& number : saved.launch.numbers) {
    const bool is_size = std::ranges::count(sizes.names, number.name, &SizeName::key) > 0;
    if (is_size && (saved.shape_arguments.empty() || was_always(number, saved.shape_arguments))) {
      arguments.push_back(number);
    }
  }
  return arguments;
}

// A grid may follow only the sizes that are the same at every launch for which a captured one stands.
std::set<std::string> steady_size_keys(const CaptureRecord& record) {
  std::set<std::string> keys;
  for (const auto& size_key : record.size_keys) {
    const std::string& key = size_key.second;
    const auto is_steady = [&key](const SeenLaunch& launch) {
      return launch.code.empty() || std::ranges::count(launch.size_arguments, key, &ArgumentValue::name) > 0;
    };
    if (key.starts_with("define ") || std::ranges::all_of(record.launches, is_steady)) keys.insert(key);
  }
  return keys;
}

std::size_t dimensions_of(const CapturedSizes& sizes) {
  std::size_t dimensions = 1;
  for (const LaunchValues& values : sizes.captures) {
    for (std::size_t axis = dimensions; axis < 3; ++axis) {
      if (whole_value(values, axis_key("threads", axis)) > 1) dimensions = axis + 1;
    }
  }
  return dimensions;
}

ArgumentSpec fitted_argument(const CapturedValue& value, const CapturedSizes& sizes) {
  ArgumentSpec argument{.kind = value.kind, .name = value.name, .field = value.field};
  if (!value.key.empty()) argument.value = Expression(sizes.expression(value.key));
  for (const CapturedValue& member : value.members) argument.members.push_back(fitted_argument(member, sizes));
  return argument;
}

BufferSpec fitted_buffer(const CapturedBuffer& buffer, const CapturedSizes& sizes, const fs::path& folder,
                         const ProblemNames& names) {
  std::vector<std::string> placeholders;
  for (const SizeName& size : sizes.names) placeholders.push_back("{" + size.name + "}");
  const fs::path each_size = names.data_folder() / join(placeholders, "x");

  BufferSpec spec{.name = buffer.name, .type = buffer.type, .role = buffer.role, .symbol = buffer.symbol};
  spec.fill = FileFill{folder, each_size / ProblemNames::data_file(buffer.name)};
  if (buffer.role == Role::inout)
    spec.expected = FileFill{folder, each_size / ProblemNames::expected_file(buffer.name)};
  for (const CapturedPart& part : buffer.parts)
    spec.parts.push_back({Expression(sizes.expression(part.key)), part.type});
  return spec;
}

KernelSpec kernel_code_of(const KernelSource& source, const CapturedSizes& sizes, const fs::path& folder,
                          const ProblemNames& names) {
  const fs::path copies = folder / names.source_folder();
  KernelSpec kernel{.language = source.language,
                    .source = {copies / source.files.front().name, source.files.front().text},
                    .folder = folder};
  for (const std::string& inner : source.include_dirs)
    kernel.include_dirs.push_back(inner == "." ? copies : copies / inner);
  for (const std::string& option : source.options) kernel.options.push_back(with_braces_doubled(option));
  for (const std::string& file : source.forced_includes) {
    kernel.options.push_back(with_braces_doubled("--pre-include=" + (names.source_folder() / file).string()));
  }
  for (const auto& define : source.defines) {
    kernel.defines.push_back({define.first, Expression(sizes.expression("define " + define.first))});
  }
  return kernel;
}

}  // namespace

void add_defines(const KernelSource& source, CapturedLaunch& launch) {
  for (const auto& [name, text] : source.defines) {
    // Only a plain integer means the same to an expression and to the compiler. "010" and "1.0f" must stay text.
    const Value value = Value::parse(text);
    const bool is_integer = value.is_int() && value.text() == text;
    launch.values["define " + name] = is_integer ? text : "'" + text + "'";
    if (is_integer) launch.integer_macros.push_back("define " + name);
  }
}

bool was_always(const ArgumentValue& value, const std::vector<ArgumentUse>& uses) {
  if (value.argument >= uses.size()) return false;
  const ArgumentUse& use = uses[value.argument];
  return use.is_constant(value.offset, value.bytes.size()) &&
         use.bytes.compare(value.offset, value.bytes.size(), value.bytes) == 0;
}

CapturedSizes sizes_of(const CaptureRecord& record) {
  CapturedSizes sizes;
  for (const auto& [name, key] : record.size_keys) sizes.names.push_back({name, key});
  for (const SeenLaunch& launch : record.launches)
    sizes.captures.emplace_back(launch.values.begin(), launch.values.end());
  return sizes;
}

std::vector<std::size_t> add_launches(CaptureRecord& record, const KernelSource& source,
                                      const std::vector<SavedLaunch>& launches) {
  CapturedSizes sizes = sizes_of(record);
  std::vector<std::size_t> places;
  for (const SavedLaunch& saved : launches) {
    const auto is_an_older_copy = [&](std::size_t place) {
      const SeenLaunch& earlier = record.launches[place];
      if (std::ranges::count(places, place) > 0) return false;
      if (saved.listed_shape.empty() || earlier.listed_shape.empty()) return !sizes.captures[place].contains(late_key);
      return earlier.code == saved.facts.code && earlier.listed_shape == saved.listed_shape &&
             sizes.captures[place].contains(late_key) == saved.is_late;
    };
    CapturedLaunch launch = saved.launch;
    if (saved.is_late) launch.values[late_key] = "1";
    places.push_back(sizes.add(launch, names_in_use(source, launch), is_an_older_copy));
    record.launches.resize(sizes.captures.size());
    record.launches[places.back()] = seen_launch_of(saved);
  }

  // A history file has no value for a define that was made a parameter.
  for (LaunchValues& values : sizes.captures) {
    for (const auto& define : source.defines) {
      const std::string key = "define " + define.first;
      values.emplace(key, launches.front().launch.values.at(key));
    }
  }
  // A later launch may have added a size's name, so these wait for the last.
  for (std::size_t i = 0; i < launches.size(); ++i) {
    record.launches[places[i]].size_arguments = size_arguments_of(launches[i], sizes);
  }
  record.size_keys.clear();
  for (const auto& [name, key] : sizes.names) record.size_keys.emplace_back(name, key);
  for (std::size_t place = 0; place < record.launches.size(); ++place) {
    record.launches[place].size = sizes.size(place);
    record.launches[place].values.assign(sizes.captures[place].begin(), sizes.captures[place].end());
  }
  return places;
}

LaunchRequest launch_request_for(const CaptureRecord& record, const KernelSource& source, const SavedLaunch& launch,
                                 const fs::path& folder, const ProblemNames& names) {
  const CapturedSizes sizes = sizes_of(record);
  KernelSpec kernel = kernel_code_of(source, sizes, folder, names);
  kernel.capture = record;
  for (std::size_t place = 1; place < sizes.captures.size(); ++place) kernel.other_sizes.push_back(sizes.size(place));
  for (const CapturedBuffer& buffer : launch.launch.buffers) {
    kernel.buffers.push_back(fitted_buffer(buffer, sizes, folder, names));
  }
  for (const auto& [name, value] : launch.launch.variables)
    kernel.variables.push_back({name, fitted_argument(value, sizes)});

  LaunchRequest request;
  LaunchSpec spec{.kernel = source.kernel,
                  .shared = Expression(sizes.expression(shared_key)),
                  .cooperative = launch.facts.is_cooperative};
  for (const CapturedValue& argument : launch.launch.arguments) spec.args.push_back(fitted_argument(argument, sizes));
  for (std::size_t axis = 0; axis < dimensions_of(sizes); ++axis) {
    spec.grid.emplace_back(sizes.grid_expression(axis));
    spec.block.emplace_back(sizes.expression(axis_key("block", axis)));
    request.threads.emplace_back(sizes.expression(axis_key("threads", axis)));
    request.guessed_threads.emplace_back(sizes.guessed_threads(axis, steady_size_keys(record)));
  }
  kernel.launches = {spec};
  request.problem = {.name = names.name, .location = folder / names.file(), .size = sizes.size(0), .body = kernel};
  return request;
}

std::string hash_of_code(const Problem& problem) {
  const auto& kernel = std::get<KernelSpec>(problem.body);
  const fs::path folder = fs::path(problem.location).parent_path();
  Hasher hasher;
  hasher.add(kernel.source.text);
  if (kernel.capture) {
    for (const OriginalFile& file : kernel.capture->files) hasher.add_file(folder / file.copy);
  }
  for (const std::string& option : kernel.options) hasher.add(option);
  for (const NamedExpression& define : kernel.defines) hasher.add(define.name).add(define.expression.text());
  for (const LaunchSpec& launch : kernel.launches) hasher.add(launch.kernel);
  // With other defaults, the default configuration is no longer the program's own.
  hasher.add(problem.space.defaults().key());
  for (const StartSpec& entry : problem.defaults) {
    for (const NamedExpression& value : entry.values) hasher.add(value.name).add(value.expression.text());
  }
  return hasher.hex();
}

}  // namespace warpfit::capture
