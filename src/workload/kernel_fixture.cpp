#include "workload/kernel_fixture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "data/buffer_data.hpp"
#include "workload/arguments.hpp"
#include "workload/buffer_runner.hpp"
#include "workload/launch_loops.hpp"

namespace warpfit {
namespace {

std::shared_ptr<CheckedBuffer> declared_buffer(Device& device, const BufferSpec& spec, const BufferLayout& layout,
                                               const NamedValues& scope) {
  const ContentSource initial = spec.fill ? content_source(spec, *spec.fill, layout.element, scope) : ContentSource();
  return std::make_shared<CheckedBuffer>(device, spec.name, spec.role, layout, initial);
}

Buffers with_declared_scratch(Buffers buffers, const KernelWorkload& workload, const NamedValues& scope,
                              Device& device) {
  for (const BufferSpec& spec : workload.spec().buffers) {
    if (spec.role == Role::scratch)
      buffers.push_back(declared_buffer(device, spec, workload.layout(spec, scope), scope));
  }
  return buffers;
}

// The launches of one variant, and the device variables of its module.
class KernelRunner : public BufferRunner {
 public:
  KernelRunner(const KernelWorkload& workload, const std::vector<LaunchSpec>& launches, const Configuration& config,
               Device& device, Module& module, const Buffers& shared)
      : BufferRunner(with_declared_scratch(shared, workload, workload.scope(config), device),
                     [this](Stream& stream, std::span<const DevicePointer> /*buffers*/) { queue_launches(stream); }),
        is_default_(config == workload.defaults()) {
    const KnownTypes types = workload.types_for(config);
    const auto scope_of = [&](const NamedValues& values) {
      const auto view_of = [this](const std::string& name) {
        return BufferView{buffer(name).pointer(), &buffer(name).layout()};
      };
      return ArgumentScope{values, types, view_of, workload.spec().language};
    };
    const NamedValues values = workload.scope(config);
    for (const BufferSpec& spec : workload.spec().buffers) {
      if (!spec.symbol.empty()) bind_symbol(spec, module.symbol(spec.symbol));
    }
    for (const VariableSpec& spec : workload.spec().variables)
      bind_variable(spec, module.symbol(spec.name), scope_of(values));

    const std::vector<std::string> names = workload.kernel_names(launches, config);
    std::vector<std::optional<std::vector<ParameterInfo>>> signatures;
    signatures.reserve(names.size());
    for (const std::string& name : names) signatures.push_back(module.kernel(name).parameters());
    for_each_launch(launches, values, [&](std::size_t index, const LaunchShape& shape, const NamedValues& inner) {
      launches_.push_back(
          {&module.kernel(names[index]), shape,
           std::make_unique<PackedArguments>(launches[index], names[index], signatures[index], scope_of(inner))});
    });
  }

  void reset(Stream& stream) override {
    BufferRunner::reset(stream);
    for (const auto& [symbol, buffer] : symbols_) stream.copy(symbol, buffer->pointer(), buffer->bytes());
    queue_variables(stream);
  }

  void rewind(Stream& stream) override {
    BufferRunner::rewind(stream);
    for (const auto& [symbol, buffer] : symbols_) {
      if (buffer->role() == Role::inout) stream.copy(symbol, buffer->pointer(), buffer->bytes());
    }
    queue_variables(stream);
  }

  std::optional<std::string> check(Stream& stream) override {
    for (const auto& [symbol, buffer] : symbols_) {
      if (buffer->role() != Role::input) stream.copy(buffer->pointer(), symbol, buffer->bytes());
    }
    std::optional<std::string> fault = BufferRunner::check(stream);
    // In any other variant, another order is more likely a wrong index.
    const auto is_permuted = [&stream](const auto& buffer) { return buffer->is_permuted(stream); };
    if (fault && is_default_ && std::ranges::any_of(buffers(), is_permuted))
      *fault += " (the right elements in another order; if any order will do, give the buffer unordered = true)";
    return fault;
  }

 private:
  struct Launch {
    Kernel* kernel;
    LaunchShape shape;
    std::unique_ptr<PackedArguments> arguments;
  };

  const CheckedBuffer& buffer(const std::string& name) const {
    return **std::ranges::find(buffers(), name, &CheckedBuffer::name);
  }

  void bind_symbol(const BufferSpec& spec, const Module::Symbol& symbol) {
    const CheckedBuffer& source = buffer(spec.name);
    if (source.bytes() > symbol.size) {
      throw InputError(spec.place, fmt::format("the buffer '{}' has {} bytes, but the variable {} only {}", spec.name,
                                               source.bytes(), spec.symbol, symbol.size));
    }
    symbols_.emplace_back(symbol.pointer, &source);
  }

  void bind_variable(const VariableSpec& spec, const Module::Symbol& symbol, const ArgumentScope& scope) {
    Bytes bytes = pack_value(spec.value, scope.types.variable(spec.name), scope, "the variable " + spec.name,
                             scope.types.why_unknown(spec.name))
                      .bytes;
    if (bytes.size() > symbol.size) {
      throw InputError(spec.place, fmt::format("the value has {} bytes, but the variable {} only {}", bytes.size(),
                                               spec.name, symbol.size));
    }
    variables_.emplace_back(symbol.pointer, std::move(bytes));
  }

  void queue_variables(Stream& stream) const {
    for (const auto& [variable, bytes] : variables_) stream.upload(variable, bytes.data(), bytes.size());
  }

  void queue_launches(Stream& stream) const {
    for (const Launch& launch : launches_) stream.launch(*launch.kernel, launch.shape, launch.arguments->views());
  }

  bool is_default_;
  std::vector<std::pair<DevicePointer, const CheckedBuffer*>> symbols_;
  std::vector<std::pair<DevicePointer, Bytes>> variables_;
  std::vector<Launch> launches_;
};

// What the kernels take each buffer to be an array of, where the source says.
std::multimap<std::string, SourceType> element_types_in_source(const KernelWorkload& workload) {
  const KernelSpec& spec = workload.spec();
  const KnownTypes types = workload.types_for(workload.defaults());
  const NamedValues values = workload.scope(workload.defaults());
  std::multimap<std::string, SourceType> found;
  std::map<std::string, BufferLayout> layouts;
  for (const BufferSpec& buffer : spec.buffers) {
    layouts.emplace(buffer.name, workload.layout(buffer, values));
    const SourceType* variable = types.variable(buffer.symbol);
    while (variable != nullptr && variable->kind == SourceType::Kind::array) variable = &variable->inner();
    if (variable != nullptr) found.emplace(buffer.name, *variable);
  }
  const auto scope_of = [&](const NamedValues& inner) {
    return ArgumentScope{inner, types, [&](const std::string& name) { return BufferView{{}, &layouts.at(name)}; },
                         spec.language,
                         [&](const std::string& name, std::size_t offset, const SourceType& pointee) {
                           if (pointee.size > 0 && offset % pointee.size == 0) found.emplace(name, pointee);
                         }};
  };
  try {
    for (const VariableSpec& variable : spec.variables)
      pack_value(variable.value, types.variable(variable.name), scope_of(values), "", "");
    const std::vector<std::string> names = workload.kernel_names(spec.launches, workload.defaults());
    std::vector<bool> seen(names.size());
    for_each_launch(spec.launches, values,
                    [&](std::size_t index, const LaunchShape& /*shape*/, const NamedValues& inner) {
                      if (!seen[index])
                        PackedArguments(spec.launches[index], names[index], std::nullopt, scope_of(inner));
                      seen[index] = true;
                    });
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the runner reports it, with the built kernel at hand.
  }
  return found;
}

// Integers that are read as parts of floats would pass within the floats' tolerance, and so would a small field beside
// large ones. So a buffer that is declared as floats, where the kernel takes structs, is checked as those structs.
void check_as_structs(BufferLayout& layout, const SourceType& in_source, const Place& place) {
  const ElementType declared = layout.element.fields.front().type;
  const auto is_as_declared = [declared](const TypeLeaf& leaf) {
    return leaf.type->kind == SourceType::Kind::number && leaf.type->element == declared;
  };
  if (!layout.element.is_uniform() || !is_floating(declared) || in_source.kind == SourceType::Kind::number) return;
  const bool is_whole_structs =
      in_source.kind == SourceType::Kind::record && in_source.size > 0 && layout.bytes() % in_source.size == 0;
  if (!is_whole_structs && std::ranges::all_of(leaves_of(in_source), is_as_declared)) return;
  try {
    layout.check_as(element_layout(in_source, in_source.name), 0);
  } catch (const InputError& error) {
    throw InputError(place, error.what());
  }
}

// OpenCL takes a pointer into a buffer only where it is aligned. So a buffer that is always passed at one offset, as
// one with a halo is, is placed so that this offset is aligned, and not its start.
std::size_t opencl_shift(const KernelWorkload& workload, const std::string& buffer, std::size_t element_bytes) {
  // Drivers ask for 128 to 1,024 bytes.
  constexpr std::size_t widest_alignment = 4096;
  std::set<std::size_t> shifts;
  for (const std::vector<LaunchSpec>* launches : {&workload.spec().launches, &workload.spec().reference}) {
    for_each_launch(
        *launches, workload.scope(workload.defaults()),
        [&](std::size_t index, const LaunchShape& /*shape*/, const NamedValues& scope) {
          for (const ArgumentSpec& argument : (*launches)[index].args) {
            if (argument.kind != ArgumentSpec::Kind::buffer || argument.name != buffer) continue;
            shifts.insert((0 - static_cast<std::size_t>(evaluate_whole(argument.value, scope)) * element_bytes) %
                          widest_alignment);
          }
        });
  }
  return shifts.size() == 1 ? *shifts.begin() : 0;
}

class KernelFixture : public Fixture {
 public:
  KernelFixture(const KernelWorkload& workload, Device& device, Stream& stream, Modules reference)
      : workload_(workload), device_(device) {
    const NamedValues scope = workload.scope(workload.defaults());
    const std::multimap<std::string, SourceType> in_source = element_types_in_source(workload);
    std::vector<const BufferSpec*> specs;
    for (const BufferSpec& spec : workload.spec().buffers) {
      if (spec.role == Role::scratch) continue;
      BufferLayout layout = workload.layout(spec, scope);
      if (spec.role != Role::input && spec.parts.empty()) {
        for (auto [use, end] = in_source.equal_range(spec.name); use != end; ++use)
          check_as_structs(layout, use->second, spec.place);
      }
      if (workload.spec().language == Language::opencl)
        layout.shift = opencl_shift(workload, spec.name, layout.element.size);
      specs.push_back(&spec);
      buffers_.push_back(declared_buffer(device, spec, layout, scope));
    }
    if (!reference.empty()) run_reference(stream, *reference.front());
    for (std::size_t i = 0; i < specs.size(); ++i) {
      if (specs[i]->role != Role::input) set_expected(*specs[i], *buffers_[i], stream, scope);
    }
  }

  std::unique_ptr<Runner> load(const Configuration& config, Modules modules) override {
    return std::make_unique<KernelRunner>(workload_, workload_.spec().launches, config, device_, *modules.front(),
                                          buffers_);
  }

 private:
  void run_reference(Stream& stream, Module& module) {
    KernelRunner runner(workload_, workload_.reference_launches(), workload_.defaults(), device_, module, buffers_);
    runner.reset(stream);
    runner.run(stream);
    if (const auto fault = runner.check(stream)) {
      throw JobError(fmt::format("{}the reference itself is wrong: {}",
                                 workload_.reference_launches().front().place.prefix(), *fault));
    }
    // An output that stays unwritten has a message of its own.
    const auto shows_nothing = [&stream](const auto& buffer) {
      return buffer->role() == Role::input || (buffer->role() == Role::inout && buffer->is_unchanged(stream));
    };
    if (std::ranges::all_of(buffers_, shows_nothing)) {
      throw JobError(workload_.reference_launches().front().place.prefix() +
                     "the reference changes no buffer, so a variant that does nothing would pass. Give it data and "
                     "sizes that it acts on");
    }
  }

  void set_expected(const BufferSpec& spec, CheckedBuffer& buffer, Stream& stream, const NamedValues& scope) const {
    const Tolerance& tolerance = workload_.spec().tolerance;
    if (spec.expected) {
      buffer.expect(content_source(spec, *spec.expected, buffer.layout().element, scope), tolerance);
    } else {
      buffer.expect_as_now(stream, tolerance);
    }
    if (buffer.expects_values(stream)) return;
    throw JobError(
        fmt::format("{}the reference leaves all of '{}' unwritten or NaN, so nothing could be verified; a buffer "
                    "that is added to needs role = \"inout\" and a fill",
                    spec.place.prefix(), spec.name));
  }

  const KernelWorkload& workload_;
  Device& device_;
  Buffers buffers_;
};

}  // namespace

std::unique_ptr<Fixture> make_kernel_fixture(const KernelWorkload& workload, Device& device, Stream& stream,
                                             Modules reference) {
  return std::make_unique<KernelFixture>(workload, device, stream, reference);
}

}  // namespace warpfit
