#include "tune/compile_only.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "backends/registry.hpp"
#include "measure/build.hpp"
#include "measure/compile_choice.hpp"
#include "problems/problem_kind.hpp"
#include "system/files.hpp"
#include "system/stopwatch.hpp"
#include "tune/core/search.hpp"
#include "workload/set_up.hpp"

namespace warpfit {
namespace {

// A guided search cannot be foreseen, so a random one stands in for it.
SearchSettings foreseeable(SearchSettings settings, const Space& space, const Notice& notice) {
  settings.max_slowdown.reset();
  if (!strategy_traits(settings.strategy).is_guided) return settings;
  const double valid = space.valid_count().value_or(space.total());
  if (settings.budget ? static_cast<double>(*settings.budget) < valid : settings.seconds.has_value()) {
    notice(fmt::format("--strategy {} picks by its results, so it will find only some of these in the cache",
                       settings.strategy));
  }
  settings.strategy = random_strategy;
  return settings;
}

}  // namespace

CompileCount fill_compile_cache(const TuneRequest& request, const Task& task, const Instance& instance,
                                const Environment& environment) {
  // With this many builds waiting for each compiler, one slow compile leaves none of the others idle.
  constexpr int builds_per_job = 8;
  const Backends backends = make_backends();
  const Backend& backend = backend_named(backends, instance.device.identity.backend);
  CompileSettings compile = with_working_compiler(request.measure.compile_settings(environment.worker), backend,
                                                  instance, *make_workload(instance), environment.notice_once());
  Instance as_compiled = instance;
  const std::unique_ptr<Workload> workload = workload_for_compiler(as_compiled, compile.compiler);
  compile.cache_failures = true;
  CompilePool pool(instance.device, compile);

  // The search that will run later is asked, on an empty store, so that it proposes the same configurations.
  const TemporaryFolder folder;
  Store store = Store::open_for_writing(folder / "empty.db", environment.notice);
  const SearchSettings settings = foreseeable(request.search, space_of(task, instance), environment.notice);
  const Job job = begin_job(task, instance, workload.get(), {.problem = task.problem.name}, settings, store);
  TrialLog log(job, store);
  Search search(job, store, log);

  CompileCount count;
  std::deque<Build> builds;
  const auto finish_oldest = [&] {
    ++(builds.front().finish(backend, instance.device).outcome.ok() ? count.built : count.failed);
    builds.pop_front();
  };
  const Build reference(instance.defaults, {.programs = set_up_programs(*workload, instance.device)}, instance.device,
                        pool);
  const Stopwatch clock;
  do {
    for (const Configuration& config : search.ask(1))
      builds.emplace_back(config, workload->plan(config), instance.device, pool);
    if (std::ssize(builds) > std::int64_t{builds_per_job} * compile.jobs) finish_oldest();
  } while (!search.why_it_ended() && (!settings.seconds || clock.seconds() < *settings.seconds));
  while (!builds.empty()) finish_oldest();
  reference.finish(backend, instance.device);
  return count;
}

}  // namespace warpfit
