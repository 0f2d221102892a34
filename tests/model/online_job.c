/* Usage: online_job STORE DEVICE UNITS N REJECTED
 * Tunes k.toml as a simulation would. A larger V is faster, and the digits of REJECTED are the values that it rejects.
 * Prints each value that it rejected. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <warpfit/online.h>

int main(int argc, char** argv) {
  enum { most_steps = 5000 };
  if (argc != 6) return 2;
  const warpfit_device device = {.name = argv[2], .arch = "cpu", .units = (int)strtol(argv[3], NULL, 10)};
  const warpfit_size size = {.name = "n", .number = strtod(argv[4], NULL)};
  const warpfit_tuner_options options = {.db = argv[1]};
  warpfit_tuner* tuner = warpfit_tuner_open("k.toml", device, &size, 1, &options);
  for (int step = 0; step < most_steps && !warpfit_tuner_done(tuner); ++step) {
    const int value = (int)warpfit_get_int(warpfit_tuner_next(tuner), "V", 0);
    if (strchr(argv[5], '0' + value) == NULL) {
      warpfit_tuner_report(tuner, 10.0 - 2.0 * value);
    } else {
      printf("%d\n", value);
      warpfit_tuner_fail(tuner, "its result is wrong");
    }
  }
  warpfit_tuner_close(tuner);
  return 0;
}
