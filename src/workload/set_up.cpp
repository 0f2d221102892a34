#include "workload/set_up.hpp"

#include "verify/device_verifier.hpp"

namespace warpfit {
namespace {

// The `cpu` device's memory is the host's, and the host compares it faster than an emulated kernel would.
bool verifies_on_device(const Workload& workload, const DeviceInfo& device) {
  return device.identity.backend != "cpu" && workload.has_large_buffers();
}

class FixtureWithVerifier final : public Fixture {
 public:
  FixtureWithVerifier(const Workload& workload, Device& device, Stream& stream, Modules modules)
      : verifier_(device, *modules.back()),
        fixture_(workload.prepare(device, stream, modules.first(modules.size() - 1))) {}

  std::unique_ptr<Runner> load(const Configuration& config, Modules modules) override {
    return fixture_->load(config, modules);
  }
  std::vector<Rival> rivals() override { return fixture_->rivals(); }
  std::vector<std::string> notices() const override { return fixture_->notices(); }
  void find_overwritten_integers(const WatchedRun& run) override { fixture_->find_overwritten_integers(run); }
  PerturbedCheck add_perturbed_data(const WatchedRun& run) override { return fixture_->add_perturbed_data(run); }
  void use(DataSet data) override { fixture_->use(data); }

 private:
  DeviceVerifier verifier_;
  std::unique_ptr<Fixture> fixture_;
};

}  // namespace

std::vector<Program> set_up_programs(const Workload& workload, const DeviceInfo& device) {
  std::vector<Program> programs = workload.reference_programs();
  if (verifies_on_device(workload, device)) {
    programs.push_back(compare_program(device.identity.backend == "opencl" ? Language::opencl : Language::cuda));
  }
  return programs;
}

std::unique_ptr<Fixture> set_up(const Workload& workload, Device& device, Stream& stream, Modules modules) {
  if (modules.empty() || !verifies_on_device(workload, device.info())) return workload.prepare(device, stream, modules);
  return std::make_unique<FixtureWithVerifier>(workload, device, stream, modules);
}

}  // namespace warpfit
