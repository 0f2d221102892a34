// Lets a sandbox run real Open MPI ranks, on loopback and shared memory alone.
#pragma once

#include "tests/support/sandbox.hpp"

namespace warpfit::testing {

inline void use_loopback_mpi(Sandbox& box) {
  for (const char* name : {"OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"}) box.set_environment(name, "1");
  box.set_environment("OMPI_MCA_oob_tcp_if_include", "lo");
  box.set_environment("OMPI_MCA_btl", "self,vader");
  box.set_environment("OMPI_MCA_pml", "ob1");
}

}  // namespace warpfit::testing
