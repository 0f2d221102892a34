/* Usage: ask_runtime STORE DEVICE N OBJECTIVE
 * Prints the runtime's answer for the problem p: whether it is stale, then NAME=VALUE for each parameter. */
#include <stdio.h>
#include <stdlib.h>
#include <warpfit/runtime.h>

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  warpfit_profiles* profiles = warpfit_open(argv[1]);
  const warpfit_size size = {.name = "n", .number = strtod(argv[3], NULL)};
  const warpfit_request request = {
      .problem = "p", .device = {.name = argv[2]}, .sizes = &size, .size_count = 1, .objective = argv[4]};
  const warpfit_tuned* tuned = warpfit_find(profiles, &request);
  if (tuned != NULL) puts(warpfit_is_stale(tuned) ? "stale" : "fresh");
  for (size_t i = 0; warpfit_parameter(tuned, i) != NULL; ++i) {
    const char* name = warpfit_parameter(tuned, i);
    printf("%s=%s\n", name, warpfit_get_string(tuned, name, ""));
  }
  warpfit_close(profiles);
  return 0;
}
