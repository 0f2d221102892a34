/* Usage: ask_runtime STORE PROBLEM DEVICE N OBJECTIVE
 * Prints the runtime's answer: whether it is stale, then NAME=VALUE for each parameter. */
#include <stdio.h>
#include <stdlib.h>
#include <warpfit/runtime.h>

int main(int argc, char** argv) {
  if (argc != 6) return 2;
  warpfit_profiles* profiles = warpfit_open(argv[1]);
  const warpfit_size size = {.name = "n", .number = strtod(argv[4], NULL)};
  const warpfit_request request = {
      .problem = argv[2], .device = {.name = argv[3]}, .sizes = &size, .size_count = 1, .objective = argv[5]};
  const warpfit_tuned* tuned = warpfit_find(profiles, &request);
  if (tuned != NULL) puts(warpfit_is_stale(tuned) ? "stale" : "fresh");
  for (size_t i = 0; warpfit_parameter(tuned, i) != NULL; ++i) {
    const char* name = warpfit_parameter(tuned, i);
    printf("%s=%s\n", name, warpfit_get_string(tuned, name, ""));
  }
  warpfit_close(profiles);
  return 0;
}
