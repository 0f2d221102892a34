#include "tests/variants/harness.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <utility>

#include "backends/cpu/backend.hpp"
#include "backends/registry.hpp"
#include "core/text.hpp"
#include "problems/problem_kind.hpp"
#include "source/prelude.hpp"
#include "system/hash.hpp"
#include "system/process.hpp"
#include "variants/catalog.hpp"
#include "variants/vendor/blas.hpp"
#include "workload/instance.hpp"

namespace warpfit::testing {
namespace {

Problem problem_named(const std::string& name) {
  std::optional<Problem> problem = builtin_problem(name);
  if (!problem) throw std::runtime_error("no built-in is called " + name);
  return *std::move(problem);
}

NamedValues parse_some(const std::string& text) { return text.empty() ? NamedValues{} : NamedValues::parse(text); }

void apply(const Edit& edit, std::vector<Program>& programs) {
  const auto replace_in = [&](SourceFile& file) {
    const std::size_t at = file.text.find(edit.before);
    if (at != std::string::npos) file.text.replace(at, edit.before.size(), edit.after);
    return at != std::string::npos;
  };
  const auto edit_program = [&](Program& program) {
    return replace_in(program.source) || std::ranges::any_of(program.headers, replace_in);
  };
  if (std::ranges::none_of(programs, edit_program)) throw std::runtime_error("no source has: " + edit.before);
}

// WARPFIT_TEST_SAMPLES=20 draws twenty times as many, for a longer hunt than CI can afford.
int scaled(int count) { return count * std::stoi(environment_variable("WARPFIT_TEST_SAMPLES").value_or("1")); }

std::uint64_t seed_from(const std::vector<std::string>& words) {
  return std::stoull(Hasher().add(join(words, " ")).hex().substr(0, 16), nullptr, 16);
}

// Only the registered back end knows the GPU compilers.
std::shared_ptr<Backend> cpu_backend(const CpuOptions& options) {
  if (options.compiler.empty()) return make_cpu_backend(options.lanes);
  const auto backends = std::make_shared<Backends>(make_backends());
  return {backends, &backend_named(*backends, "cpu")};
}

DeviceInfo with_units(DeviceInfo device, int units) {
  if (units > 0) device.identity.units = units;
  return device;
}

void expect_right(CpuTarget& target, int count, const Settings& settings, const std::string& size,
                  const std::string& how) {
  for (const Configuration& config :
       target.sample(scaled(count), settings, seed_from({size, join(settings, " "), how}))) {
    SCOPED_TRACE(fmt::format("{} at {} with {}: {}", target.instance().problem.name, size, how, config.text()));
    EXPECT_NO_THROW(EXPECT_EQ(target.verify(config), ""));
  }
}

}  // namespace

Target::Target(std::unique_ptr<Compiler> compiler, const DeviceInfo& device, const std::string& problem,
               const std::string& size)
    : compiler_(std::move(compiler)),
      instance_(make_instance(problem_named(problem), device, parse_some(size))),
      workload_(make_workload(instance_)) {}

std::vector<Configuration> Target::sample(int count, const Settings& settings, std::uint64_t seed) const {
  const Space space(narrowed(instance_.problem.space, settings), constants_of(instance_));
  Random random(seed);
  std::vector<Configuration> samples;
  while (std::ssize(samples) < count) {
    const std::optional<Point> point = space.sample(random);
    if (!point) throw std::runtime_error("nothing is valid with " + join(settings, " "));
    samples.push_back(space.configuration(*point));
  }
  return samples;
}

Configuration Target::configuration(const std::string& changes) const {
  const Space space(instance_.problem.space, constants_of(instance_));
  for (const Configuration& base : {instance_.defaults, instance_.problem.space.defaults()}) {
    if (Configuration config = base.with(parse_some(changes)); space.find(config)) return config;
  }
  throw std::runtime_error("not valid: " + changes);
}

const Binary& Target::build(const Program& program) const {
  static std::map<std::string, Binary> built;
  Hasher key;
  key.add(compiler_->identity())
      .add(instance_.device.identity.arch)
      .add(full_text(program))
      .add(join(program.kernels, " "));
  for (const SourceFile& header : program.headers) key.add(header.text);
  if (const auto found = built.find(key.hex()); found != built.end()) return found->second;
  CompileResult result = compiler_->compile(program);
  if (result.status != Status::ok)
    throw std::runtime_error(fmt::format("{}: {}", to_string(result.status), result.log));
  return built[key.hex()] = std::move(result.binary);
}

std::vector<KernelInfo> Target::kernels(const Configuration& config) const {
  const Plan plan = workload_->plan(config);
  const DeviceInfo& device = instance_.device;
  std::vector<KernelInfo> kernels;
  for (const auto& [program, name, shape] : plan.launches) {
    const KernelInfo& kernel = *std::ranges::find(build(plan.programs[program]).kernels, name, &KernelInfo::name);
    const bool fits = shape.threads() <= (kernel.max_threads > 0 ? kernel.max_threads : device.max_threads) &&
                      kernel.shared_bytes + shape.shared_bytes <= device.max_shared_bytes &&
                      std::ranges::equal(shape.grid, device.max_grid, std::less_equal());
    if (!fits) throw std::runtime_error(fmt::format("{} cannot be launched with {}", name, config.text()));
    kernels.push_back(kernel);
  }
  return kernels;
}

std::string Target::ptx(const Configuration& config) const {
  std::string text;
  for (const Program& program : workload_->plan(config).programs) text += compiler_->listing(program, Listing::ptx);
  return text;
}

std::unique_ptr<Target> gpu_target(const std::string& arch, const std::string& problem, const std::string& size) {
  static const Backends backends = make_backends();
  Backend& backend = backend_named(backends, arch.starts_with("gfx") ? "hip" : "cuda");
  if (backend.architectures().empty()) return nullptr;
  const DeviceInfo device = architecture_named(backends, arch);
  try {
    return std::make_unique<Target>(backend.compiler(device, {}), device, problem, size);
  } catch (const Unavailable&) {
    return nullptr;
  }
}

CpuTarget::CpuTarget(const std::string& problem, const std::string& size, int lanes)
    : CpuTarget(problem, size, CpuOptions{.lanes = lanes}) {}

CpuTarget::CpuTarget(const std::string& problem, const std::string& size, const CpuOptions& options)
    : CpuTarget(*cpu_backend(options), problem, size, options) {}

CpuTarget::CpuTarget(Backend& backend, const std::string& problem, const std::string& size, const CpuOptions& options)
    : Target(backend.compiler(backend.devices().front(), {.name = options.compiler}),
             with_units(backend.devices().front(), options.units), problem, size),
      device_(backend.open(0)),
      stream_(device_->create_stream()),
      reference_(load(workload().reference_programs())),
      fixture_(workload().prepare(*device_, *stream_, reference_)) {}

std::vector<std::unique_ptr<Module>> CpuTarget::load(const std::vector<Program>& programs) const {
  std::vector<std::unique_ptr<Module>> modules;
  modules.reserve(programs.size());
  for (const Program& program : programs) modules.push_back(device_->load(build(program)));
  return modules;
}

std::string CpuTarget::verify(const Configuration& config, const std::optional<Edit>& edit) {
  std::vector<Program> programs = workload().plan(config).programs;
  if (edit) apply(*edit, programs);
  const auto modules = load(programs);
  return verify(*fixture_->load(config, modules));
}

// The second order runs after a rewind, as timed runs do, and so shows state that a run leaves behind.
std::string CpuTarget::verify(Runner& runner) {
  for (int order = 0; order < device_->thread_orders(); ++order) {
    device_->set_thread_order(order);
    runner.reset(*stream_);
    if (order > 0) {
      runner.run(*stream_);
      runner.rewind(*stream_);
    }
    runner.run(*stream_);
    counters_ = runner.counters();
    if (const auto wrong = runner.check(*stream_)) return *wrong;
  }
  return "";
}

bool has_openblas() {
  try {
    return open_openblas(ElementType::f32) != nullptr;
  } catch (const DeviceError&) {
    return false;
  }
}

void expect_samples_right(const std::string& problem, const std::string& size, int count, const Settings& settings) {
  for (const int lanes : {32, 64}) {
    CpuTarget target(problem, size, lanes);
    expect_right(target, count, settings, size, fmt::format("{} lanes", lanes));
  }
}

void expect_samples_right_as_ptx(const std::string& problem, const std::string& size, int count,
                                 const Settings& settings) {
  if (!gpu_target("sm_90", "reduce")) GTEST_SKIP() << "no NVRTC";
  // Three multiprocessors leave most sizes a last wave that is not full.
  CpuTarget target(problem, size, {.compiler = "nvrtc", .units = 3});
  expect_right(target, count, settings, size, "PTX");
}

void expect_samples_build(const std::string& arch, const std::string& problem, const std::string& size, int count,
                          const Settings& settings, bool in_registers) {
  const auto target = gpu_target(arch, problem, size);
  if (!target) GTEST_SKIP() << "no compiler for " << arch;
  for (const Configuration& config :
       target->sample(scaled(count), settings, seed_from({size, join(settings, " "), arch}))) {
    SCOPED_TRACE(fmt::format("{} at {} for {}: {}", problem, size, arch, config.text()));
    std::vector<KernelInfo> kernels;
    EXPECT_NO_THROW(kernels = target->kernels(config));
    for (const KernelInfo& kernel : kernels) {
      EXPECT_FALSE(in_registers && kernel.stack_bytes + kernel.spill_bytes > 0)
          << kernel.name << " has " << kernel.registers << " registers, " << kernel.stack_bytes
          << " bytes of stack and " << kernel.spill_bytes << " of spills";
    }
  }
}

}  // namespace warpfit::testing
