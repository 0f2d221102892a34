/* Tunes step.toml on made-up times, and prints every BLOCK that it was given on one line. BLOCK=64 is the quickest on
 * rank 0 and slow on rank 1, and BLOCK=32 fails on rank 2. `consumer die N` dies whenever BLOCK is N, and
 * `consumer stop N` says first that it was told to. `consumer exit N` leaves with status 0 instead. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <warpfit/online.h>

#ifdef WITH_MPI
#include <mpi.h>

static void max_over_ranks(double* values, int count, void* communicator) {
  MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, *(MPI_Comm*)communicator);
}
#endif

int main(int argc, char** argv) {
  warpfit_tuner_options options = {0};
#ifdef WITH_MPI
  MPI_Comm world = MPI_COMM_WORLD;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(world, &options.rank);
  options.max_over_ranks = max_over_ranks;
  options.context = &world;
  options.db = options.rank == 0 ? NULL : "other-rank.db";
#endif
  const warpfit_device device = {"Model 1", "sm_90", 0, NULL};
  const warpfit_size size = {"n", 100, NULL};
  warpfit_tuner* tuner = warpfit_tuner_open("step.toml", device, &size, 1, &options);

  char line[2048];
  int length = 0;
  for (int step = 0; step < 300; ++step) {
    const int block = (int)warpfit_get_int(warpfit_tuner_next(tuner), "BLOCK", -1);
    length += snprintf(line + length, sizeof line - (size_t)length, "%d ", block);
    if (argc == 3 && block == atoi(argv[2])) {
      if (strcmp(argv[1], "stop") == 0) warpfit_tuner_stop(tuner);
      if (strcmp(argv[1], "exit") == 0) exit(0);
      _Exit(9);
    }
    if (block == 32 && options.rank == 2) {
      warpfit_tuner_fail(tuner, "it diverged");
    } else {
      warpfit_tuner_report(tuner, block == 64 && options.rank == 1 ? 500 : 10 + abs(block - 64));
    }
  }
  printf("%sdone=%d%s\n", line, warpfit_tuner_done(tuner), warpfit_tuner_error(tuner));
  warpfit_tuner_close(tuner);
#ifdef WITH_MPI
  MPI_Finalize();
#endif
  return 0;
}
