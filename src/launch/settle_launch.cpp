#include "launch/settle_launch.hpp"

#include "tune/checker.hpp"
#include "workload/instance.hpp"

namespace warpfit {

SettledLaunch settle_launch(const LaunchRequest& request, const Environment& environment) {
  SettledLaunch settled{.problem = request.problem};
  std::vector<Parameter>& parameters = settled.problem.space.parameters;
  parameters.insert(parameters.end(), request.offers.begin(), request.offers.end());
  Expression& block = std::get<KernelSpec>(settled.problem.body).launches.front().block.front();
  const Value threads = block.evaluate(resolve_size(request.problem, request.device.identity.is_cpu, {}));
  if (parameters.empty()) {
    parameters.push_back({.name = "BLOCK", .values = {threads}, .default_value = threads});
    block = Expression("BLOCK");
  }
  const Outcome outcome = Checker(settled.problem, request.device, {}, {}, environment).verify(Configuration());
  if (!outcome.ok()) throw JobError(outcome.message);
  settled.notices.emplace_back("the block has one size, because no other was tried");
  return settled;
}

}  // namespace warpfit
