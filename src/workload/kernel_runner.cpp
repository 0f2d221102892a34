#include "workload/kernel_runner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "data/buffer_data.hpp"
#include "workload/launch_loops.hpp"

namespace warpfit {
namespace {

Buffers with_own_buffers(Buffers buffers, const KernelWorkload& workload, const NamedValues& scope, Device& device) {
  for (const BufferSpec& spec : workload.spec().buffers) {
    if (is_for_each_variant(spec))
      buffers.push_back(declared_buffer(device, spec, workload.layout(spec, scope), scope));
  }
  return buffers;
}

}  // namespace

bool is_for_each_variant(const BufferSpec& spec) { return spec.role == Role::scratch || spec.combine != Combine::none; }

std::shared_ptr<CheckedBuffer> declared_buffer(Device& device, const BufferSpec& spec, const BufferLayout& layout,
                                               const NamedValues& scope) {
  const ContentSource initial = spec.fill ? content_source(spec, *spec.fill, layout.element, scope) : ContentSource();
  return std::make_shared<CheckedBuffer>(device, spec.name, spec.role, layout, initial);
}

KernelRunner::KernelRunner(const KernelWorkload& workload, const std::vector<LaunchSpec>& launches,
                           const Configuration& config, Device& device, Module& module, const Buffers& shared,
                           Judge judge)
    : BufferRunner(with_own_buffers(shared, workload, workload.scope(config), device),
                   [this](Stream& stream, std::span<const DevicePointer> /*buffers*/) { queue_launches(stream); }),
      judge_(std::move(judge)) {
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

void KernelRunner::reset(Stream& stream) {
  BufferRunner::reset(stream);
  load_symbols(stream);
  queue_variables(stream);
}

void KernelRunner::rewind(Stream& stream) {
  BufferRunner::rewind(stream);
  for (const auto& [symbol, buffer] : symbols_) {
    if (buffer->role() != Role::input) stream.copy(symbol, buffer->pointer(), buffer->bytes());
  }
  queue_variables(stream);
}

std::optional<std::string> KernelRunner::check(Stream& stream) {
  collect_symbols(stream);
  return judge_(*this, stream);
}

void KernelRunner::load_symbols(Stream& stream) const {
  for (const auto& [symbol, buffer] : symbols_) stream.copy(symbol, buffer->pointer(), buffer->bytes());
}

void KernelRunner::collect_symbols(Stream& stream) const {
  for (const auto& [symbol, buffer] : symbols_) {
    if (buffer->role() != Role::input) stream.copy(buffer->pointer(), symbol, buffer->bytes());
  }
}

const CheckedBuffer& KernelRunner::buffer(const std::string& name) const {
  return **std::ranges::find(buffers(), name, &CheckedBuffer::name);
}

void KernelRunner::bind_symbol(const BufferSpec& spec, const Module::Symbol& symbol) {
  const CheckedBuffer& source = buffer(spec.name);
  if (source.bytes() > symbol.size) {
    throw InputError(spec.place, fmt::format("the buffer '{}' has {} bytes, but the variable {} only {}", spec.name,
                                             source.bytes(), spec.symbol, symbol.size));
  }
  symbols_.emplace_back(symbol.pointer, &source);
}

void KernelRunner::bind_variable(const VariableSpec& spec, const Module::Symbol& symbol, const ArgumentScope& scope) {
  Bytes bytes = pack_value(spec.value, scope.types.variable(spec.name), scope, "the variable " + spec.name,
                           scope.types.why_unknown(spec.name))
                    .bytes;
  if (bytes.size() > symbol.size) {
    throw InputError(spec.place, fmt::format("the value has {} bytes, but the variable {} only {}", bytes.size(),
                                             spec.name, symbol.size));
  }
  variables_.emplace_back(symbol.pointer, std::move(bytes));
}

void KernelRunner::queue_variables(Stream& stream) const {
  for (const auto& [variable, bytes] : variables_) stream.upload(variable, bytes.data(), bytes.size());
}

void KernelRunner::queue_launches(Stream& stream) const {
  for (const Launch& launch : launches_) stream.launch(*launch.kernel, launch.shape, launch.arguments->views());
}

}  // namespace warpfit
