// A worker for tests, with the scripted back end in place of the real ones.
#include "measure/worker_main.hpp"
#include "tests/measure/scripted_backend.hpp"

int main(int /*argc*/, char** argv) {
  using namespace warpfit;
  static warpfit::testing::Script script;
  script.counts_process = true;
  Backends backends;
  backends.push_back(std::make_unique<warpfit::testing::ScriptedBackend>(script));
  worker_main(argv[2], backends, [](const Instance& /*instance*/) -> std::unique_ptr<Workload> {
    return std::make_unique<warpfit::testing::ScriptedWorkload>(script);
  });
}
