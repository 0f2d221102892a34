// The launches of one variant of a KernelWorkload, and the device variables of its module.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "workload/arguments.hpp"
#include "workload/buffer_runner.hpp"
#include "workload/kernel_workload.hpp"

namespace warpfit {

// Whether each variant has a buffer of its own, whose count may use parameters. All share the other buffers.
bool is_for_each_variant(const BufferSpec& spec);
std::shared_ptr<CheckedBuffer> declared_buffer(Device& device, const BufferSpec& spec, const BufferLayout& layout,
                                               const NamedValues& scope);

class KernelRunner : public BufferRunner {
 public:
  // What is wrong with the runner's buffers after a run.
  using Judge = std::function<std::optional<std::string>(const KernelRunner&, Stream&)>;

  KernelRunner(const KernelWorkload& workload, const std::vector<LaunchSpec>& launches, const Configuration& config,
               Device& device, Module& module, const Buffers& shared, Judge judge);

  void reset(Stream& stream) override;
  void rewind(Stream& stream) override;
  std::optional<std::string> check(Stream& stream) override;

  using BufferRunner::buffers;
  const CheckedBuffer& buffer(const std::string& name) const;
  // A buffer with a `symbol` stands for that variable. These queue the copies to the variables, and back from them.
  void load_symbols(Stream& stream) const;
  void collect_symbols(Stream& stream) const;

 private:
  struct Launch {
    Kernel* kernel;
    LaunchShape shape;
    std::unique_ptr<PackedArguments> arguments;
  };

  void bind_symbol(const BufferSpec& spec, const Module::Symbol& symbol);
  void bind_variable(const VariableSpec& spec, const Module::Symbol& symbol, const ArgumentScope& scope);
  void queue_variables(Stream& stream) const;
  void queue_launches(Stream& stream) const;

  Judge judge_;
  std::vector<std::pair<DevicePointer, const CheckedBuffer*>> symbols_;
  std::vector<std::pair<DevicePointer, Bytes>> variables_;
  std::vector<Launch> launches_;
};

}  // namespace warpfit
