// The scheduler over its two runners, and the cluster's evaluator over that.
#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>
#include <mutex>
#include <thread>

#include "tests/measure/worker_fixture.hpp"
#include "tests/support/text_checks.hpp"
#include "tune/cluster_evaluator.hpp"
#include "tune/command_runner.hpp"
#include "tune/device_runner.hpp"
#include "tune/scheduler.hpp"

namespace warpfit::testing {
namespace {

void ignore_notice(const std::string& /*text*/) {}

// In the order in which they end.
std::vector<Trial> evaluate_all(Evaluator& evaluator, const std::vector<std::string>& configs, Hints hints = {}) {
  std::vector<Trial> trials;
  for (std::size_t submitted = 0; trials.size() < configs.size();) {
    while (submitted < configs.size() && evaluator.room() > 0)
      evaluator.submit(NamedValues::parse(configs[submitted++]), hints);
    if (std::optional<Trial> trial = evaluator.next(hints)) trials.push_back(std::move(*trial));
  }
  return trials;
}

std::vector<std::string> values_of(const std::vector<Trial>& trials, const char* parameter) {
  std::vector<std::string> values(trials.size());
  std::ranges::transform(trials, values.begin(), [&](const Trial& trial) { return trial.config.at(parameter).text(); });
  return values;
}

class OnADevice : public WithScriptedWorker {
 protected:
  Scheduler make_scheduler(double overtaking_s = 3600) {
    const Instance instance{.device = scripted_device_info(), .defaults = NamedValues::parse("name=default,ms=4")};
    DeviceRunnerSettings settings{.compile = {.jobs = 2, .timeout_s = 3600, .worker = worker_},
                                  .supervisor = {.timeout_s = 3600, .notice = ignore_notice, .worker = worker_}};
    return {std::make_unique<DeviceRunner>(workload_, backend_, instance, std::vector{instance.device}, settings),
            {.defaults = instance.defaults, .overtaking_s = overtaking_s}};
  }

  Script script_;
  ScriptedBackend backend_{script_};
  ScriptedWorkload workload_{script_};
};

TEST_F(OnADevice, TrialsKeepTheirOrderAndEachFailureItsStatus) {
  Scheduler scheduler = make_scheduler();
  const std::vector<Trial> trials =
      evaluate_all(scheduler, {"name=default,ms=4", "name=a,ms=1,source=error", "name=b,ms=1,crash_from=1",
                               "name=c,ms=1,wrong_from=1", "name=d,ms=2"});
  EXPECT_EQ(values_of(trials, "name"), (std::vector<std::string>{"default", "a", "b", "c", "d"}));
  EXPECT_EQ(trials[1].outcome.status, Status::compile_error);
  EXPECT_EQ(trials[2].outcome.status, Status::crash);
  EXPECT_EQ(trials[3].outcome.status, Status::wrong_result);
  EXPECT_NEAR(trials[4].outcome.time_ms, 2, 1e-9);
}

TEST_F(OnADevice, ASlowCompileIsOvertaken) {
  Scheduler scheduler = make_scheduler(0);
  scheduler.submit(NamedValues::parse("name=slow,ms=1,source=hang"), {});
  EXPECT_EQ(evaluate_all(scheduler, {"name=quick,ms=1"}).front().config.at("name"), Value("quick"));
}

TEST_F(OnADevice, AnIdenticalVariantIsNotMeasuredAgain) {
  Scheduler scheduler = make_scheduler();
  const Outcome first = evaluate(scheduler, NamedValues::parse("name=a,ms=1,source=same"));
  const Hints hints{
      .measured = [&](const std::string& hash) { return hash == first.variant ? std::optional(first) : std::nullopt; }};
  const std::vector<Trial> trials = evaluate_all(scheduler, {"name=b,ms=5,source=same", "name=c,ms=5"}, hints);
  EXPECT_EQ(trials[0].outcome.time_ms, first.time_ms);
  EXPECT_NEAR(trials[1].outcome.time_ms, 5, 1e-9);
}

TEST_F(OnADevice, ADeviceThatStopsWorkingEndsTheRunAndFailsNoVariant) {
  const std::string fault = folder_ / "fault";
  Scheduler scheduler = make_scheduler();
  ASSERT_TRUE(evaluate(scheduler, {{"name", "a"}, {"ms", 1}, {"crash_if", fault}}).ok());
  write_file_atomically(fault, "");
  EXPECT_TRUE(
      contains(error_of<JobError>([&] { evaluate(scheduler, {{"name", "b"}, {"ms", 1}, {"crash_if", fault}}); }),
               "worked before and now fails too"));
}

TEST_F(OnADevice, AComparisonKeepsThePlaceOfAVariantThatDoesNotCompile) {
  Scheduler scheduler = make_scheduler();
  const Comparison comparison =
      scheduler.compare({NamedValues::parse("name=a,ms=1,source=error"), NamedValues::parse("name=b,ms=2")},
                        {.least_rounds = 2, .most_rounds = 2}, {}, {});
  EXPECT_EQ(comparison.variants.at(0).outcome.status, Status::compile_error);
  EXPECT_EQ(comparison.variants.at(1).rounds, 2);
}

class AsAProgram : public WithScriptedWorker {
 protected:
  Scheduler make_scheduler(const std::string& run, const std::string& build = "", int samples = 1) {
    CommandSpec command{.folder = folder_.path(),
                        .run = {"sh", "-c", run},
                        .time = OutputPattern{.name = "time", .regex = "t=([0-9]+)"},
                        .unit_ms = 1,
                        .metrics = {{.name = "memory", .regex = "m=([0-9]+)"}}};
    if (!build.empty()) command.build = {"sh", "-c", build};
    Instance instance{.problem = {.body = command}, .device = {.identity = {.is_cpu = true}}};
    const CommandSettings settings{.timeout_s = 3600,
                                   .build_timeout_s = 3600,
                                   .lookahead = 8,
                                   .notice = [](const std::string&) {},
                                   .worker = worker_};
    return {std::make_unique<CommandRunner>(instance, settings), {.defaults = {{"A", -1}}, .samples = samples}};
  }
};

TEST_F(AsAProgram, AMetricIsTheMedianOfItsSamplesAfterAWarmUp) {
  Scheduler scheduler =
      make_scheduler("echo >> runs; case $(wc -l < runs) in 2) m=10;; 3) m=20;; *) m=900;; esac; echo t=1 m=$m", "", 3);
  const Outcome outcome = evaluate(scheduler, {{"A", 0}});
  EXPECT_EQ(outcome.samples_of("memory"), (std::vector<double>{10, 20, 900}));
  EXPECT_EQ(outcome.metrics.at("memory"), Value(20));
}

TEST_F(AsAProgram, ConfigurationsThatShareABuildRunTogether) {
  Scheduler scheduler = make_scheduler("echo t=1 m={B}", "echo {A} >> builds");
  const std::vector<Trial> trials = evaluate_all(scheduler, {"A=0,B=0", "A=1,B=0", "A=0,B=1", "A=1,B=1"});
  EXPECT_EQ(values_of(trials, "A"), (std::vector<std::string>{"0", "0", "1", "1"}));
  EXPECT_EQ(read_file(folder_ / "builds"), "0\n1\n");
}

TEST_F(AsAProgram, AFailureIsTheVariantsOnlyIfAGoodOneStillRuns) {
  Scheduler scheduler = make_scheduler("[ {A} != 1 -a ! -e fault ] && echo t=1 m=1");
  EXPECT_EQ(evaluate_all(scheduler, {"A=0", "A=1"}).back().outcome.status, Status::crash);
  write_file_atomically(folder_ / "fault", "");
  EXPECT_THROW(evaluate(scheduler, {{"A", 2}}), JobError);
}

// The ranks are threads, and the network is a queue for each.
struct Network {
  std::mutex mutex;
  std::vector<std::deque<Envelope>> queues;
};

class LocalLink : public ClusterLink {
 public:
  LocalLink(Network& network, int rank) : network_(network), rank_(rank) {}

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(network_.queues.size()); }
  int place_on_node() const override { return rank_ - 1; }
  void send(Envelope envelope) override {
    const std::scoped_lock lock(network_.mutex);
    network_.queues.at(static_cast<std::size_t>(envelope.rank)).push_back({rank_, std::move(envelope.bytes)});
  }
  std::optional<Envelope> receive() override {
    const std::scoped_lock lock(network_.mutex);
    std::deque<Envelope>& queue = network_.queues.at(static_cast<std::size_t>(rank_));
    if (queue.empty()) return std::nullopt;
    Envelope first = std::move(queue.front());
    queue.pop_front();
    return first;
  }

 private:
  Network& network_;
  int rank_;
};

// Its times are its rank's number, unless its device is broken.
class RankRunner : public TrialRunner {
 public:
  RankRunner(int rank, bool is_broken) : rank_(rank), is_broken_(is_broken) {}

  Capacity capacity() const override { return {}; }
  PendingVariant prepare(const Configuration& config) override {
    return {config, [] { return true; }, [config] { return Built{.variant = {.config = config}}; }};
  }
  Outcome measure(std::size_t /*lane*/, const Variant& /*variant*/, const SamplingGoal& /*goal*/,
                  const RunContext& /*context*/) override {
    if (is_broken_) throw JobError("the card fell off the bus");
    return {.time_ms = static_cast<double>(rank_)};
  }
  Comparison compare(const std::vector<Variant>& variants, const ComparisonRules& /*rules*/,
                     const RunContext& context) override {
    return {.variants = std::vector(variants.size(), ComparedVariant{.outcome = measure(0, {}, {}, context)})};
  }

 private:
  int rank_;
  bool is_broken_;
};

class OnACluster : public ::testing::Test {
 protected:
  struct Rank {
    std::string place;
    std::string driver = "1";
    bool is_broken = false;
  };

  ~OnACluster() override { dismiss_ranks(leader_); }

  std::vector<RankGroup> start(const std::vector<Rank>& ranks) {
    network_.queues.resize(ranks.size() + 1);
    for (int number = 1; const Rank& rank : ranks) {
      threads_.emplace_back([this, rank, number = number++] {
        LocalLink link(network_, number);
        Scheduler scheduler(std::make_unique<RankRunner>(number, rank.is_broken), {});
        const RemoteDevice device{.context = {.driver = rank.driver}, .place = rank.place};
        serve_rank(link, [&](std::size_t /*task*/) { return OpenedTask{device, &scheduler}; });
      });
    }
    return open_ranks(leader_, 0, environment_);
  }

  Network network_;
  LocalLink leader_{network_, 0};
  std::string notices_;
  Environment environment_{.notice = [this](const std::string& text) { notices_ += text + "\n"; }};
  std::vector<std::jthread> threads_;
};

TEST_F(OnACluster, RanksWithOtherSoftwareSearchApartAndThoseThatShareADeviceAreNamed) {
  const std::vector<RankGroup> groups = start({{"node1/a"}, {"node2/a"}, {"node1/a"}, {"node3/a", "2"}});
  ASSERT_EQ(groups.size(), 2U);
  EXPECT_EQ(groups[0].ranks, (std::vector{1, 2, 3}));
  EXPECT_TRUE(contains(notices_, "ranks 1 and 3 share the device"));
  EXPECT_EQ(std::ranges::count(notices_, '\n'), 1);
}

TEST_F(OnACluster, TheWorkOfARankThatFailsGoesToTheOthers) {
  ClusterEvaluator evaluator(leader_, start({{.place = "a", .is_broken = true}, {"b"}}).front(), environment_);
  for (const Trial& trial : evaluate_all(evaluator, {"A=0", "A=1", "A=2"})) EXPECT_EQ(trial.outcome.time_ms, 2);
  EXPECT_TRUE(contains(notices_, "rank 1 is left out from here on: the card fell off the bus"));
  EXPECT_EQ(evaluator.compare({{{"A", 0}}}, {}, {}, {}).variants.at(0).outcome.time_ms, 2);
}

TEST_F(OnACluster, TheLastRanksFailureEndsTheRun) {
  ClusterEvaluator evaluator(leader_, start({{.place = "a", .is_broken = true}}).front(), environment_);
  EXPECT_THROW(evaluate(evaluator, {{"A", 0}}), JobError);
}

}  // namespace
}  // namespace warpfit::testing
