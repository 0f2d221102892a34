#include "tests/verify/verifier.hpp"

#include <algorithm>

#include "problem_file/problem_file.hpp"
#include "workload/instance.hpp"
#include "workload/kernel_workload.hpp"
#include "workload/set_up.hpp"

namespace warpfit::testing {
namespace {

constexpr const char* cuda_words = R"(
#define KERNEL __global__
#define GLOBAL
#define THREAD ((int)(blockIdx.x * blockDim.x + threadIdx.x))
#define THREADS ((int)(gridDim.x * blockDim.x))
#define FMA fmaf
#define ATOMIC_ADD atomicAdd
)";

constexpr const char* opencl_words = R"(
#pragma OPENCL FP_CONTRACT OFF
#define KERNEL __kernel
#define GLOBAL __global
#define THREAD ((int)get_global_id(0))
#define THREADS ((int)get_global_size(0))
#define FMA fma
#define ATOMIC_ADD(to, term) \
  for (int seen = *(GLOBAL int*)(to), wanted = ~seen; seen != wanted;) \
    wanted = seen, seen = atomic_cmpxchg((GLOBAL int*)(to), wanted, as_int(as_float(wanted) + (term)))
)";

}  // namespace

void Verifier::SetUp() {
  Backend& backend = backend_named(backends_, GetParam());
  try {
    const DeviceInfo info = backend.devices().front();
    compiler_ = backend.compiler(info, {});
    device_ = std::make_unique<CountingDevice>(backend.open(info.index));
  } catch (const Unavailable& missing) {
    GTEST_SKIP() << missing.what();
  }
}

void Verifier::write_kernel(const std::string& source) {
  const bool is_opencl = GetParam() == std::string("opencl");
  source_file_ = is_opencl ? "k.cl" : "k.cu";
  box_.write(source_file_, (is_opencl ? opencl_words : cuda_words) + source);
}

Binary Verifier::build(const Program& program) {
  std::string key = program.source.text;
  for (const std::string& kernel : program.kernels) key += " " + kernel;
  for (const auto& [name, value] : program.defines) key.append(" ").append(name).append("=").append(value);
  const auto known = std::ranges::find(built_, key, &std::pair<std::string, Binary>::first);
  if (known != built_.end()) return known->second;
  CompileResult result = compiler_->compile(program);
  if (result.status != Status::ok) throw JobError(result.log);
  return built_.emplace_back(key, std::move(result.binary)).second;
}

std::string Verifier::load(const std::string& problem) {
  measurer_.reset();
  const std::string path = box_.write("k.toml", "source = '" + source_file_ + "'\n" + problem);
  const Instance instance = make_instance(read_problem_file(path), device_->info(), {});
  defaults_ = instance.defaults;
  workload_ = std::make_unique<KernelWorkload>(instance);
  std::vector<Binary> reference;
  for (const Program& program : set_up_programs(*workload_, instance.device)) reference.push_back(build(program));
  const auto start = [&] {
    measurer_.reset();
    measurer_ = std::make_unique<Measurer>(*device_, *workload_, reference, MeasurerSettings(), heartbeat_);
  };
  start();
  if (!measurer_->perturb(PerturbStep::find_overwritten_integers).ok()) start();
  const Outcome perturbing = measurer_->perturb(PerturbStep::add_data);
  if (perturbing.ok()) return perturbing.perturbed.why_impossible;
  start();
  return perturbing.message;
}

Variant Verifier::variant(const std::string& config) {
  const Configuration whole = defaults_.with(NamedValues::parse(config));
  return {whole, {build(workload_->plan(whole).programs.front())}};
}

Outcome Verifier::trial(const std::string& config) { return measurer_->trial(variant(config), {.samples = 1}); }

}  // namespace warpfit::testing
