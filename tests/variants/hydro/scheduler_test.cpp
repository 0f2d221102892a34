#include <gtest/gtest.h>

#include <random>
#include <set>

#include "variants/hydro/batch_scheduler.hpp"

namespace warpfit::aggregation {
namespace {

using Sizes = std::vector<std::size_t>;

// The sizes of the batches that one thread launches, on a device that finishes nothing until it is waited for.
Sizes batch_sizes(const Settings& settings, std::size_t tasks) {
  BatchScheduler scheduler(settings);
  for (Task task = 0; task < tasks; ++task) scheduler.submit(task);
  Sizes sizes;
  while (const auto job = scheduler.take()) {
    if (job->kind == Job::Kind::launch) sizes.push_back(job->slices);
    scheduler.finish(*job, job->kind != Job::Kind::poll);
  }
  EXPECT_EQ(scheduler.outstanding(), 0U);
  return sizes;
}

TEST(BatchScheduler, WhenFullLaunchesFullBatchesAndThenTheRest) {
  EXPECT_EQ(batch_sizes({.max_fused = 4, .streams = 2}, 11), (Sizes{4, 4, 3}));
  EXPECT_EQ(batch_sizes({.max_fused = 64}, 1), (Sizes{1}));
}

TEST(BatchScheduler, WhenIdleFeedsEachStreamAtOnceAndMergesWhileTheyAreBusy) {
  EXPECT_EQ(batch_sizes({.max_fused = 4, .streams = 2, .policy = LaunchPolicy::idle}, 11), (Sizes{1, 1, 4, 4, 1}));
}

// Several jobs are out at once, and end in any order. Task t makes tasks 2t + 1 and 2t + 2 ready.
class Interleaving {
 public:
  Interleaving(const Settings& settings, std::size_t tasks) : settings_(settings), scheduler_(settings), runs_(tasks) {
    scheduler_.submit(0);
  }

  bool step(std::mt19937& random) {
    if (out_.size() < settings_.threads && (out_.empty() || random() % 2 == 0)) {
      if (const auto job = scheduler_.take()) {
        begin(*job);
        return true;
      }
    }
    if (out_.empty()) return false;
    std::swap(out_[random() % out_.size()], out_.back());
    end(out_.back(), random() % 2 == 0);
    out_.pop_back();
    return true;
  }

  const std::vector<int>& runs() const { return runs_; }

 private:
  void begin(const Job& job) {
    if (job.kind == Job::Kind::launch) {
      EXPECT_LE(job.slices, settings_.max_fused);
      EXPECT_TRUE(launching_.insert(job.stream).second) << "two launches on one stream";
      for (const Job& other : out_) EXPECT_NE(other.batch, job.batch) << "launched while it is being packed";
    }
    out_.push_back(job);
  }

  void end(const Job& job, bool lucky) {
    if (job.kind == Job::Kind::launch) launching_.erase(job.stream);
    if (job.kind == Job::Kind::unpack) {
      ++runs_[job.task];
      for (const Task child : {2 * job.task + 1, 2 * job.task + 2}) {
        if (child < runs_.size()) scheduler_.submit(child);
      }
    }
    scheduler_.finish(job, job.kind != Job::Kind::poll || lucky);
  }

  Settings settings_;
  BatchScheduler scheduler_;
  std::vector<int> runs_;
  std::vector<Job> out_;
  std::set<std::size_t> launching_;
};

TEST(BatchScheduler, RunsEveryTaskOnceUnderAnyInterleaving) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    const Settings settings{1 + random() % 9, 1 + random() % 4, 1 + random() % 6,
                            seed % 2 == 0 ? LaunchPolicy::full : LaunchPolicy::idle};
    const std::size_t tasks = 1 + random() % 80;
    Interleaving interleaving(settings, tasks);
    while (interleaving.step(random)) {
    }
    ASSERT_EQ(interleaving.runs(), std::vector<int>(tasks, 1)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace warpfit::aggregation
