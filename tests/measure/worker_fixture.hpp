// For tests that start the scripted worker.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include "measure/worker_settings.hpp"
#include "system/files.hpp"
#include "tests/measure/scripted_backend.hpp"
#include "tests/support/paths.hpp"

namespace warpfit::testing {

class WithScriptedWorker : public ::testing::Test {
 protected:
  WithScriptedWorker() {
    setenv("WARPFIT_LOCKS", folder_.path().c_str(), 1);
    setenv("WARPFIT_CACHE", (folder_ / "cache").c_str(), 1);
  }

  TemporaryFolder folder_;
  WorkerSettings worker_{.program = build_path("tests/measure/scripted_worker")};
};

}  // namespace warpfit::testing
