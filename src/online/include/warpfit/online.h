/* Tuning inside a running program. Each step runs the configuration that warpfit_tuner_next() gives, and reports
 * what it took. No function starts a process or thread, handles a signal, prints or ends the program, and each takes
 * NULL in place of a tuner. One tuner serves one thread at a time. */
#ifndef WARPFIT_ONLINE_H
#define WARPFIT_ONLINE_H

#include <warpfit/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct warpfit_tuner warpfit_tuner;

/* Replaces each value by its maximum over all ranks, as this does:
 *   MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, communicator); */
typedef void (*warpfit_max_over_ranks)(double* values, int count, void* context);

/* Zero or NULL leaves an option as it usually is. */
typedef struct warpfit_tuner_options {
  const char* db; /* The store. Else WARPFIT_DB, else warpfit.db. */
  int64_t budget; /* Distinct configurations, stored ones included. Else the search decides, up to 100. */
  uint64_t seed;
  const char* version; /* Stands for the program's source. Another value makes stored results stale. */
  int read_only;       /* Use what is stored and go on tuning, but write nothing. */
  /* With this function, opening a tuner and reporting to it are collective until it is done. Every rank then gets the
   * same configuration, which meets the constraints at each rank's size. A step takes as long as its slowest rank, and
   * only rank 0 opens the store. */
  warpfit_max_over_ranks max_over_ranks;
  void* context;
  int rank;
  /* So many steps make one sample, for steps whose cost repeats. Else the tuner looks for a period of up to 40. */
  int steps_per_sample;
} warpfit_tuner_options;

/* With a bad file or store, the tuner is done at once and warpfit_tuner_error() says why. `options` may be NULL. */
warpfit_tuner* warpfit_tuner_open(const char* problem_file, warpfit_device device, const warpfit_size* sizes,
                                  size_t size_count, const warpfit_tuner_options* options);
/* Writes what is left, waiting for a locked store. Also ends the life of every pointer that the tuner gave. */
void warpfit_tuner_close(warpfit_tuner* tuner);

/* The configuration for the next step, to be read with warpfit_get_int() and its like. Once the tuner is done, it is
 * always the winner. NULL only if the problem file could not be read. */
const warpfit_tuned* warpfit_tuner_next(warpfit_tuner* tuner);
/* What that step took. A time that is not a positive number is ignored, and the step's configuration comes again. */
void warpfit_tuner_report(warpfit_tuner* tuner, double milliseconds);
/* In place of its time or after it, but before the next warpfit_tuner_next(): the step failed or its result was wrong.
 * Its configuration is never handed out again, unless the next one fails too, which puts the fault with the job. */
void warpfit_tuner_fail(warpfit_tuner* tuner, const char* why);
/* The program's work has changed, so the search starts again. Rejections stand. It is collective, even once done. */
void warpfit_tuner_retune(warpfit_tuner* tuner);
/* Says that the program has been told to stop, so that its death is not held against the configuration in use. It may
 * be called from a signal handler or another thread. */
void warpfit_tuner_stop(warpfit_tuner* tuner);

int warpfit_tuner_done(const warpfit_tuner* tuner);
/* Empty if all is well. The text lasts until the next call on this tuner. */
const char* warpfit_tuner_error(const warpfit_tuner* tuner);

#ifdef __cplusplus
}
#endif
#endif
