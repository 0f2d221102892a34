// Arguments and ReferenceArguments: buffers, their data, and which of them are checked.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "formats/t1/python_text.hpp"
#include "formats/t1/reader.hpp"
#include "formats/t1/types.hpp"

namespace warpfit::t1 {
namespace {

// `lanes` elements make one of the file's: float16 is 16 floats.
struct Type {
  ElementType element = ElementType::u8;
  std::int64_t lanes = 1;
};

// TypeSize is believed only for a custom type, since real files get it wrong.
Type read_type(const Node& argument, Language language) {
  const std::string given = lower_case(argument["Type"].text());
  if (given == "custom") return {ElementType::u8, Value(argument["TypeSize"].number()).as_int()};
  std::vector<std::string> known;
  for (const auto& [name, element] : type_names) {
    if (given == name) return {element};
    known.emplace_back(name);
  }
  for (const auto& [name, element] : type_names) {
    for (const int lanes : {2, 3, 4, 8, 16}) {
      if (given == fmt::format("{}{}", name, lanes))
        return {element, lanes == 3 && language == Language::opencl ? 4 : lanes};
    }
  }
  throw argument["Type"].error("has an " + unknown_name("type", given, known));
}

Expression constant(const Node& value, ElementType type) {
  if (is_floating(type) || !value.value().is_float()) return value.expression();
  return Expression(fmt::format("int({})", value.value().text()), value.place());
}

std::optional<Fill> read_fill(const Reader& reader, const Node& node, ElementType type) {
  const Node value = node[{"FillValue", "Value"}];
  const std::string kind = node["FillType"].word(
      {"Constant", "Random", "Generator", "BinaryRaw", "Uninitialized", "BinaryHDF", "Script", "File"},
      value ? "Constant" : "Uninitialized");
  if (kind == "Uninitialized") return std::nullopt;
  if (kind == "Constant") return value ? constant(value, type) : Expression();
  if (kind == "BinaryRaw") return FileFill{reader.find_file(node["DataSource"])};
  if (kind == "Generator") {
    Expression generator = node["DataSource"].expression();
    generator.check_names({"i"});
    return generator;
  }
  if (kind != "Random")
    throw node["FillType"].error(fmt::format("is {}; use Constant, Random, Generator or BinaryRaw", kind));
  RandomFill fill;
  if (value && value.number() != 0) {
    fill = {.low = Expression(Value(std::min(0.0, value.number())).text()),
            .high = Expression(Value(std::max(0.0, value.number())).text())};
  }
  if (node["RandomSeed"]) fill.seed = static_cast<std::uint64_t>(Value(node["RandomSeed"].number()).as_int());
  return fill;
}

// A buffer serves every configuration, so here a parameter's name means the list of its values: max(filter_width).
Expression read_count(Reader& reader, const Node& size, std::int64_t lanes) {
  const Expression given = reader.with_extents(size.expression());
  std::map<std::string, std::string> lists;
  for (const Parameter& parameter : reader.problem.space.parameters) {
    if (!mentions(given.text(), parameter.name)) continue;
    std::vector<std::string> values;
    for (const Value& value : parameter.values) values.push_back(python_literal(value));
    lists[parameter.name] = "[" + join(values, ", ") + "]";
  }
  std::string text = replace_names(given.text(), lists);
  if (lanes != 1) text = fmt::format("({}) * {}", text, lanes);
  Expression count = reader.resolve(Expression(text, given.place()));
  try {
    if (count.evaluate(reader.problem.size).is_float()) count = Expression("int(" + text + ")", given.place());
  } catch (const InputError&) {
    if (lists.empty()) throw;
    const std::string& name = lists.begin()->first;
    throw size.error(fmt::format("must be one number for all configurations; write max({}) for {}", name, name));
  }
  if (count.evaluate(reader.problem.size).as_int() < 1) throw size.error("must be at least 1");
  return count;
}

ArgumentSpec read_scalar(Reader& reader, const Node& node, const Type& type) {
  ArgumentSpec scalar{
      .kind = ArgumentSpec::Kind::scalar,
      .name = std::string(to_string(type.element)),
      .value = reader.resolve(reader.with_extents(constant(node[{"FillValue", "Value"}], type.element)))};
  if (type.lanes == 1) return scalar;
  if (lower_case(node["Type"].text()) == "custom")
    throw node["Type"].error("is custom, so the value's layout is unknown");
  return {.kind = ArgumentSpec::Kind::structure, .members = std::vector(static_cast<std::size_t>(type.lanes), scalar)};
}

void add_local_memory(Reader& reader, const Node& node, const Type& type, KernelSpec& spec) {
  LaunchSpec& launch = spec.launches.front();
  const std::string bytes =
      fmt::format("({}) * {} * {}", node["Size"].expression().text(), type.lanes, size_of(type.element));
  if (spec.language == Language::opencl) {
    launch.args.push_back(
        {.kind = ArgumentSpec::Kind::local, .value = reader.resolve(Expression(bytes, node.place()))});
  } else {
    launch.shared = reader.resolve(Expression(launch.shared.text() + " + " + bytes, node.place()));
  }
}

BufferSpec* find_buffer(KernelSpec& spec, const std::string& name) {
  const auto found = std::ranges::find(spec.buffers, name, &BufferSpec::name);
  return found == spec.buffers.end() ? nullptr : &*found;
}

bool is_marked_output(const Node& node) { return node["Output"] && node["Output"].value().truthy(); }

// Kernels often add to a "write-only" buffer, so one that the file fills starts with that data.
Role role_of(const Node& node, bool is_symbol, bool is_filled, bool outputs_are_marked) {
  const bool read_only = node["AccessType"].word({"ReadOnly", "WriteOnly", "ReadWrite"},
                                                 is_symbol ? "ReadOnly" : "ReadWrite") == "ReadOnly";
  if (is_marked_output(node) || (!read_only && !outputs_are_marked)) return is_filled ? Role::inout : Role::output;
  return read_only ? Role::input : Role::scratch;
}

void add_buffer(Reader& reader, const Node& node, const Type& type, bool outputs_are_marked, KernelSpec& spec) {
  const bool is_symbol = node["MemoryType"] && lower_case(node["MemoryType"].text()) == "symbol";
  const Node size = node[{"Size", "Length"}];
  BufferSpec buffer{
      .name = node["Name"] ? node["Name"].text() : "",
      .type = std::string(to_string(type.element)),
      .count = is_symbol && !size ? Expression(std::to_string(type.lanes)) : read_count(reader, size, type.lanes),
      .fill = read_fill(reader, node, type.element),
      .place = node.place()};
  const bool is_constant =
      node["MemType"] && lower_case(node["MemType"].text()) == "constant" && spec.language == Language::cuda;
  if (is_symbol || is_constant) {
    buffer.symbol = node["Name"].text();
    const std::string& source = spec.source.text;
    const bool may_declare = mentions(source, "__constant__") || mentions(source, "__device__") ||
                             source.find("#include \"") != std::string::npos;
    if (!source.empty() && !may_declare)
      throw node.error(
          fmt::format("is marked as constant memory, but the kernel declares no __constant__ {}", buffer.symbol));
  }
  buffer.role = role_of(node, !buffer.symbol.empty(), buffer.fill.has_value(), outputs_are_marked);
  if (buffer.name.empty() || find_buffer(spec, buffer.name) != nullptr)
    buffer.name = fmt::format("{}_{}", buffer.name.empty() ? "buffer" : buffer.name, spec.buffers.size());
  if (!is_symbol) spec.launches.front().args.push_back({.name = buffer.name});
  spec.buffers.push_back(std::move(buffer));
}

// KTT's tests, but NaN never passes and a negative reference is checked like a positive one.
Tolerance read_tolerance(Reader& reader, const Node& reference) {
  constexpr double ktt_threshold = 1e-4;
  const double threshold = reference["ValidationThreshold"] ? reference["ValidationThreshold"].number() : ktt_threshold;
  const std::string method = reference["ValidationMethod"].word(
      {"SideBySideComparison", "SideBySideRelativeComparison", "AbsoluteDifference"}, "SideBySideComparison");
  if (method == "SideBySideRelativeComparison") return {.rtol = threshold, .atol = ktt_threshold};
  if (method == "AbsoluteDifference")
    reader.warn(reference["ValidationMethod"], "bounds each element's error here, not their sum");
  return {.rtol = 0, .atol = threshold};
}

void read_references(Reader& reader, KernelSpec& spec) {
  std::optional<Tolerance> strictest;
  for (const Node& reference : reader.kernel["ReferenceArguments"].elements()) {
    const Node target = reference["TargetName"];
    BufferSpec* buffer = find_buffer(spec, target.text());
    if (buffer == nullptr) {
      std::vector<std::string> names;
      for (const BufferSpec& known : spec.buffers) names.push_back(known.name);
      throw target.error("names an " + unknown_name("buffer", target.text(), names));
    }
    buffer->expected = read_fill(reader, reference, parse_element_type(buffer->type).value());
    if (!buffer->expected) throw reference["FillType"].error("must say what the right answer is");
    buffer->role = buffer->fill ? Role::inout : Role::output;
    const Tolerance own = read_tolerance(reader, reference);
    if (strictest && (own.rtol != strictest->rtol || own.atol != strictest->atol)) {
      reader.warn(reference, "has another tolerance than an earlier reference; the stricter applies to both");
    }
    strictest = strictest ? Tolerance{std::min(own.rtol, strictest->rtol), std::min(own.atol, strictest->atol)} : own;
  }
  spec.tolerance = strictest.value_or(Tolerance{});
}

// Files that were written only to describe a space have arguments that would make the kernel read out of bounds.
void refuse_placeholders(const Reader& reader, const KernelSpec& spec) {
  std::vector<std::string> single_inputs;
  std::int64_t largest_output = 0;
  for (const BufferSpec& buffer : spec.buffers) {
    const std::int64_t count = buffer.count.value().evaluate(reader.problem.size).as_int();
    if (buffer.role != Role::input) {
      largest_output = std::max(largest_output, count);
    } else if (count == 1 && buffer.fill && std::holds_alternative<RandomFill>(*buffer.fill)) {
      single_inputs.push_back(buffer.name);
    } else {
      return;
    }
  }
  if (single_inputs.size() > 1 && largest_output > 1) {
    throw reader.kernel["Arguments"].error(
        fmt::format("look like placeholders: every input ({}) has Size 1, for an output of {} elements",
                    join(single_inputs, ", "), largest_output));
  }
}

}  // namespace

void read_arguments(Reader& reader, KernelSpec& spec) {
  const std::vector<Node> arguments = reader.kernel["Arguments"].elements();
  const bool outputs_are_marked =
      std::ranges::any_of(arguments, is_marked_output) || !reader.kernel["ReferenceArguments"].elements().empty();
  const std::size_t earlier_refusals = reader.refusals.size();
  for (const Node& node : arguments) {
    reader.attempt([&] {
      const Type type = read_type(node, spec.language);
      const std::string memory = node["MemoryType"].word({"Scalar", "Vector", "Local", "Symbol"},
                                                         node[{"Size", "Length"}] ? "Vector" : "Scalar");
      if (memory == "Scalar") return spec.launches.front().args.push_back(read_scalar(reader, node, type));
      if (memory == "Local") return add_local_memory(reader, node, type, spec);
      add_buffer(reader, node, type, outputs_are_marked, spec);
    });
  }
  if (reader.refusals.size() > earlier_refusals) return;
  read_references(reader, spec);
  if (std::ranges::none_of(spec.buffers,
                           [](const BufferSpec& b) { return b.role == Role::inout || b.role == Role::output; })) {
    throw reader.kernel["Arguments"].error("has no buffer that the kernel writes, so no variant could be verified");
  }
  refuse_placeholders(reader, spec);
}

}  // namespace warpfit::t1
