#include "tune/cluster_link.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "core/value.hpp"
#include "system/helper_library.hpp"
#include "system/process.hpp"
#include "system/shared_library.hpp"

namespace warpfit {
namespace {

constexpr const char* way_out = "give each rank a --shard, or set WARPFIT_MPI=0 to tune on each apart";

// As Open MPI, MPICH and its relatives, and Slurm announce it.
std::int64_t ranks_started() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const Value count = Value::parse(environment_variable(name).value_or(""));
    if (count.is_int()) return count.as_int();
  }
  return 1;
}

}  // namespace

std::unique_ptr<ClusterLink> join_cluster() {
  const std::int64_t started = ranks_started();
  if (started < 2 || environment_variable("WARPFIT_MPI") == "0") return nullptr;
  // Without a process manager, MPI would abort the job with a message of its own.
  if (!environment_variable("PMIX_RANK") && !environment_variable("PMI_RANK") &&
      !environment_variable("OMPI_COMM_WORLD_RANK")) {
    throw JobError(fmt::format("srun started {} tasks without MPI. Add --mpi=pmix, {}", started, way_out));
  }
  ClusterLink* (*open_link)() = nullptr;
  try {
    const std::string file = "warpfit-mpi.so";
    const auto library = find_helper_library(file);
    if (!library) throw LibraryError(helper_library_is_missing(file));
    SharedLibrary({*library}).bind(open_link, "warpfit_open_mpi_link");
  } catch (const LibraryError& error) {
    throw JobError(
        fmt::format("{} ranks were started, but MPI cannot be loaded ({}). Build warpfit where MPI is installed, {}",
                    started, error.what(), way_out));
  }
  std::unique_ptr<ClusterLink> link(open_link());
  if (link->size() != started) {
    throw JobError(
        fmt::format("{} ranks were started, but MPI sees {}: the launcher does not match the MPI that warpfit was "
                    "built with. Try srun --mpi=pmix or mpirun, {}",
                    started, link->size(), way_out));
  }
  return link;
}

}  // namespace warpfit
