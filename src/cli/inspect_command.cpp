#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "backends/registry.hpp"
#include "cli/common_options.hpp"
#include "cli/device_choice.hpp"
#include "cli/inspect_output.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "explore/selection.hpp"
#include "measure/compile_choice.hpp"
#include "offers/launch_bounds.hpp"
#include "problems/problem_kind.hpp"
#include "source/edits.hpp"
#include "source/prelude.hpp"
#include "system/files.hpp"
#include "system/process.hpp"
#include "workload/instance.hpp"

namespace warpfit {
namespace {

class InspectCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("PROBLEM", "", problem_, "A built-in's name, a problem file or a T1 file");
    options.require("PROBLEM");
    options.text("--arch", "ARCH", arch_, "Compile for this architecture, such as sm_90 or gfx90a; no GPU is needed");
    options.text("--device", "DEVICE", device_, "Compile for this device instead (default: the first GPU, else cpu)");
    declare_sizes(options, sizes_);
    declare_settings(options, settings_);
    options.integer(
        "--budget", budget_, 1,
        "Sample this many configurations; without it, parameters that --set leaves out keep their defaults");
    options.integer("--seed", seed_, 0, "Seed of the sample");
    options.text("--filter", "EXPR", filter_,
                 "Keep those for which this holds: 'spill_bytes == 0 and occupancy >= 0.5'");
    options.text("--sort", "KEY", sort_,
                 "Order by a parameter or a figure: registers, or max:occupancy for the largest first");
    options.choice("--show", show_, {"source", "ptx", "asm"}, "Print the code instead of its figures");
    options.list("--against", "P=V", against_,
                 "Put the configuration beside the one with this value changed. Repeatable");
    options.flag("--launch-bounds", launch_bounds_,
                 "Show each launch bound that changes the kernel's occupancy or spills");
    options.text("--compiler", "NAME", compile_.compiler.name,
                 "nvrtc, nvcc, hiprtc, hipcc or host. Default: the first that can build the source");
    options.integer("--jobs", jobs_, 1, "Parallel compiles (default: every core)");
    options.duration("--compile-timeout", timeout_s_, "Give up on a compile after this long (default: 120s)");
    declare_format(options, format_);
  }

  int run() override {
    Problem problem = load_problem(problem_);
    const Backends backends = make_backends();
    const DeviceInfo target = choose_target(backends, problem);
    if (launch_bounds_) vary_launch_bounds(problem, target);
    const Instance instance = narrowed_instance(problem, target);
    const std::vector<Configuration> configs = choose_configurations(problem, instance);
    check_keys(configs.front());
    const std::unique_ptr<Workload> workload = make_workload(instance);
    if (show_ == "source")
      return show(*workload, configs, [](const Program& program) {
        const TemporaryFolder copy;
        return full_text(with_edits_applied(program, copy.path()), LineMarks::omit);
      });

    const Backend& backend = backend_named(backends, target.identity.backend);
    CompilePool pool(target, with_working_compiler(compile_settings(), backend, instance, *workload, notice));
    if (!show_.empty()) {
      const Listing kind = show_ == "ptx" ? Listing::ptx : Listing::assembly;
      return show(*workload, configs, [&](const Program& program) { return pool.listing(program, kind); });
    }
    notice(fmt::format("{} for {} with {}", problem.name, target.label(), pool.compiler_identity()));
    return report(inspect(*workload, configs, backend, target, pool,
                          [&](std::size_t done) { show_progress(done, configs.size()); }));
  }

 private:
  DeviceInfo choose_target(const Backends& backends, const Problem& problem) const {
    if (kind_of(problem)->command() != nullptr) {
      throw InputError(problem.name + " tunes a whole program, so it has no kernels to inspect");
    }
    if (!arch_.empty() && !device_.empty()) throw InputError("give --arch or --device, not both");
    if (arch_.empty()) {
      DeviceInfo device = choose_device(device_, problem);
      if (device_.empty() && device.identity.backend == "cpu")
        notice("for a GPU's figures, give --arch, such as sm_90");
      return device;
    }
    if (kind_of(problem)->language() == Language::opencl) {
      throw InputError(problem.name + " is OpenCL C, which only a device's own driver compiles; use --device");
    }
    for (const auto& [prefix, name] : {std::pair{"sm_", "cuda"}, {"gfx", "hip"}}) {
      if (!lower_case(arch_).starts_with(prefix) || !backend_named(backends, name).architectures().empty()) continue;
      throw JobError(fmt::format("this build of warpfit left out the {} back end; see `warpfit devices`", name));
    }
    return lower_case(arch_) == "cpu" ? choose_device("cpu", problem) : architecture_named(backends, arch_);
  }

  // Sets the problem's parameter for launch bounds to all its values, after adding one if it has none.
  void vary_launch_bounds(Problem& problem, const DeviceInfo& target) {
    const auto* kernel = std::get_if<KernelSpec>(&problem.body);
    if (kernel == nullptr || kernel->language == Language::opencl || target.identity.is_cpu) {
      throw InputError("--launch-bounds needs a problem file with a CUDA, HIP or PTX kernel, and a GPU or an --arch");
    }
    std::vector<Parameter>& parameters = problem.space.parameters;
    const bool has_bounds = std::ranges::any_of(parameters, &Parameter::launch_bounds);
    if (!has_bounds && !add_launch_bounds(problem, target, parse_sizes(sizes_).front(), compile_settings())) {
      notice(fmt::format("launch bounds change nothing that matters for this kernel on {}", target.identity.arch));
      return;
    }
    const Parameter& bounds = *std::ranges::find_if(parameters, &Parameter::launch_bounds);
    std::vector<std::string> values(bounds.values.size());
    std::ranges::transform(bounds.values, values.begin(), &Value::text);
    settings_.push_back(bounds.name + "=" + join(values, ","));
    if (has_bounds) return;
    notice(fmt::format("to tune them, add this to [parameters]: {} = {{ values = [{}], launch_bounds = true }}",
                       bounds.name, join(values, ", ")));
  }

  // --against may leave what --set allows.
  Instance narrowed_instance(Problem problem, const DeviceInfo& target) const {
    const std::vector<Size> sizes = parse_sizes(sizes_);
    if (sizes.size() > 1) throw InputError("inspect takes one --size");
    if (against_.empty()) problem.space = narrowed(problem.space, settings_);
    return make_instance(problem, target, sizes.front());
  }

  std::vector<Configuration> choose_configurations(const Problem& problem, const Instance& instance) const {
    const NamedValues constants = constants_of(instance);
    if (budget_) {
      if (!against_.empty()) throw InputError("--against compares two configurations, so it takes no --budget");
      const auto count = static_cast<std::size_t>(*budget_);
      const Space space(instance.problem.space, constants);
      if (count > most_inspected && space.valid_count().value_or(space.total()) > most_inspected) {
        throw InputError(fmt::format("--budget: inspect takes {} configurations at most", most_inspected));
      }
      std::vector<Configuration> sample =
          sample_configurations(space, count, static_cast<std::uint64_t>(seed_.value_or(0)));
      return sample.empty() ? std::vector{instance.defaults} : sample;
    }
    // --set may have ruled out the default for this size and device, whose other values are still the ones to keep.
    const Configuration defaults =
        problem.defaults.empty() ? instance.defaults : make_instance(problem, instance.device, instance.size).defaults;
    std::vector<Configuration> configs = set_configurations(problem.space, defaults, settings_, constants);
    if (against_.empty()) return configs;

    SpaceSpec with_first = problem.space;
    for (Parameter& parameter : with_first.parameters) {
      const Value& value = configs.front().at(parameter.name);
      if (std::ranges::count(parameter.values, value) == 0) parameter.values.push_back(value);
    }
    const std::vector<Configuration> second = set_configurations(with_first, configs.front(), against_, constants);
    if (configs.size() + second.size() != 2) throw InputError("with --against, give each parameter one value");
    return {configs.front(), second.front()};
  }

  // Before anything is compiled.
  void check_keys(const Configuration& config) const {
    std::vector<Inspection> blank = {{.config = config}};
    if (!filter_.empty()) Expression(filter_, {"--filter"}).check_names(blank.front().facts().names());
    if (!sort_.empty()) sort_inspections(blank, sort_);
    if ((!filter_.empty() || !sort_.empty()) && (!show_.empty() || !against_.empty())) {
      throw InputError("--filter and --sort arrange the list of figures, so they do not go with --show or --against");
    }
  }

  CompileSettings compile_settings() const {
    CompileSettings settings = compile_;
    settings.compiler.name = lower_case(settings.compiler.name);
    settings.jobs = static_cast<int>(std::min<std::int64_t>(jobs_.value_or(usable_cores()), 1024));
    settings.timeout_s = timeout_s_.value_or(settings.timeout_s);
    return settings;
  }

  template <class List>
  int show(const Workload& workload, const std::vector<Configuration>& configs, List list) const {
    const auto text_of = [&](const Configuration& config) {
      std::string text;
      const Plan plan = workload.plan(config);
      for (const Program& program : plan.programs) text += "// Variant: " + config.text(" ") + "\n" + list(program);
      return text;
    };
    if (!against_.empty()) {
      print_listings_side_by_side(text_of(configs.front()), text_of(configs.back()));
    } else {
      for (const Configuration& config : configs) fmt::print("{}", text_of(config));
    }
    return 0;
  }

  static void show_progress(std::size_t done, std::size_t total) {
    if (isatty(STDERR_FILENO) == 0) return;
    fmt::print(stderr, "\r\x1b[K{}", done < total ? fmt::format("compiled {} of {}", done, total) : "");
  }

  int report(std::vector<Inspection> inspections) const {
    const bool answered = std::ranges::any_of(inspections, [](const Inspection& inspection) {
      return inspection.status == Status::ok || inspection.status == Status::too_large;
    });
    summarise_inspections(inspections);
    if (!filter_.empty()) {
      // One that was not built has no figures, so only a filter that asks for a status can keep it.
      const Expression filter(filter_, {"--filter"});
      const bool asks_for_status = std::ranges::count(filter.names(), "status") > 0;
      std::erase_if(inspections, [&](const Inspection& inspection) {
        return (inspection.kernels.empty() && !asks_for_status) || !filter.evaluate(inspection.facts()).truthy();
      });
    }
    if (!sort_.empty()) sort_inspections(inspections, sort_);
    if (against_.empty() || format_ == "json") {
      print_inspections(inspections, format_);
    } else {
      print_side_by_side(inspections.front(), inspections.back(), format_);
    }
    return answered ? 0 : 1;
  }

  bool launch_bounds_ = false;
  std::string problem_;
  std::string arch_;
  std::string device_;
  std::vector<std::string> sizes_;
  std::vector<std::string> settings_;
  std::vector<std::string> against_;
  std::optional<std::int64_t> budget_;
  std::optional<std::int64_t> seed_;
  std::optional<std::int64_t> jobs_;
  std::optional<double> timeout_s_;
  CompileSettings compile_;
  std::string filter_;
  std::string sort_;
  std::string show_;
  std::string format_;
};

}  // namespace

std::unique_ptr<Command> make_inspect_command() { return std::make_unique<InspectCommand>(); }

}  // namespace warpfit
