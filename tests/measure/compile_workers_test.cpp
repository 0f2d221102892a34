#include "measure/compile_pool.hpp"
#include "tests/measure/worker_fixture.hpp"
#include "tests/support/text_checks.hpp"

namespace warpfit::testing {
namespace {

class CompileWorkers : public WithScriptedWorker {
 protected:
  static Program program_of(const std::string& text) { return {.source = {"k.cu", text}}; }
  CompileSettings settings(int jobs, double timeout_s = 3600) const {
    return {.jobs = jobs, .timeout_s = timeout_s, .worker = worker_};
  }
};

TEST_F(CompileWorkers, ACompilerThatCrashesFailsOnlyItsOwnProgram) {
  CompilePool pool(scripted_device_info(), settings(1));
  const auto crashed = pool.submit(program_of("crash"));
  const auto fine = pool.submit(program_of("fine"));
  EXPECT_EQ(crashed.get().result.status, Status::compile_error);
  EXPECT_TRUE(contains(crashed.get().result.log, "signal 6"));
  EXPECT_EQ(fine.get().result.binary.image, "fine");
}

TEST_F(CompileWorkers, ACompilerThatHangsTimesOut) {
  CompilePool pool(scripted_device_info(), settings(1, 0.05));
  EXPECT_EQ(pool.submit(program_of("hang")).get().result.status, Status::timeout);
}

TEST_F(CompileWorkers, OthersGoOnBesideOneThatHangsAndAfterItIsAbandoned) {
  CompilePool pool(scripted_device_info(), settings(2));
  pool.submit(program_of("hang"));
  EXPECT_EQ(pool.submit(program_of("beside")).get().result.binary.image, "beside");
  pool.abandon();
  EXPECT_EQ(pool.submit(program_of("after")).get().result.binary.image, "after");
}

TEST_F(CompileWorkers, EqualProgramsAreCompiledOnceAndFailuresAreNotCached) {
  {
    CompilePool pool(scripted_device_info(), settings(1));
    pool.set_paused(true);
    const auto first = pool.submit(program_of("same"));
    const auto second = pool.submit(program_of("same"));
    pool.set_paused(false);
    EXPECT_EQ(first.get().result.log, "compile 1");
    EXPECT_EQ(second.get().result.log, "compile 1");
    EXPECT_EQ(pool.submit(program_of("error")).get().result.status, Status::compile_error);
  }
  CompilePool later(scripted_device_info(), settings(1));
  EXPECT_TRUE(later.submit(program_of("same")).get().cached);
  EXPECT_FALSE(later.submit(program_of("error")).get().cached);
}

}  // namespace
}  // namespace warpfit::testing
