/* Tuned configurations for a running program. The store is read once; any thread may then look up.
 * No function ends the program, and each takes NULL in place of a handle. */
#ifndef WARPFIT_RUNTIME_H
#define WARPFIT_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct warpfit_profiles warpfit_profiles;
typedef struct warpfit_tuned warpfit_tuned;

typedef enum warpfit_match {
  WARPFIT_MATCH_EXACT,
  WARPFIT_MATCH_NEAREST_SIZE,
  WARPFIT_MATCH_SAME_ARCHITECTURE,
  WARPFIT_MATCH_PORTABLE,
  WARPFIT_MATCH_DEFAULT
} warpfit_match;

/* Leave NULL or 0 what is not known. */
typedef struct warpfit_device {
  const char* name;
  const char* arch;   /* sm_90, gfx90a or cpu. */
  int units;          /* Multiprocessors, compute units or cores. */
  const char* driver; /* A profile made with another still answers, flagged as stale. */
} warpfit_device;

typedef struct warpfit_size {
  const char* name;
  double number;
  const char* word; /* Unless NULL, the value in place of `number`. */
} warpfit_size;

typedef struct warpfit_request {
  const char* problem;
  warpfit_device device;
  const warpfit_size* sizes; /* Those left out keep the problem's default. */
  size_t size_count;
  const char* objective;   /* Such as "max:GB/s". NULL prefers time. */
  const char* fingerprint; /* Of the source that was built, or NULL. A profile of other source does not answer. */
} warpfit_request;

/* A store that cannot be read gives no profiles, and warpfit_error() says why.
 * A NULL path is WARPFIT_DB, else warpfit.db. */
warpfit_profiles* warpfit_open(const char* path);
/* From the bytes of a store, which need not outlive the call. */
warpfit_profiles* warpfit_open_memory(const void* bytes, size_t size);
/* Also ends the life of every pointer that the handle gave. */
void warpfit_close(warpfit_profiles* profiles);
/* Unless `allow` is 0, a profile answers although its source or problem has changed, and warpfit_is_stale() flags it.
 * By default it is passed over. */
void warpfit_allow_stale(warpfit_profiles* profiles, int allow);
/* Empty if the store was read. */
const char* warpfit_error(const warpfit_profiles* profiles);
/* The profiles without the trials, as bytes for warpfit_open_memory() in other processes. */
const void* warpfit_bytes(const warpfit_profiles* profiles, size_t* size);

/* The calling thread's CUDA or HIP device; the host's processor where no driver has one.
 * The strings last until the thread asks again. */
warpfit_device warpfit_current_device(void);
/* The same for a cl_device_id, since OpenCL has no current device. */
warpfit_device warpfit_opencl_device(void* device);

/* NULL where nothing fits, and the program's own defaults apply. */
const warpfit_tuned* warpfit_find(const warpfit_profiles* profiles, const warpfit_request* request);
/* Why warpfit_find() answers as it does. The text lasts until the thread asks again. */
const char* warpfit_explain(const warpfit_profiles* profiles, const warpfit_request* request);

warpfit_match warpfit_get_match(const warpfit_tuned* tuned);
const char* warpfit_match_name(warpfit_match match);
int warpfit_is_stale(const warpfit_tuned* tuned);
/* Whether it is a profile whose results warpfit checked. It did not check another tuner's, nor those of a program that
 * tuned itself. */
int warpfit_is_verified(const warpfit_tuned* tuned);
/* The parameters' names by position, then NULL. */
const char* warpfit_parameter(const warpfit_tuned* tuned, size_t index);

/* `otherwise` where there is no such parameter, or its value is not of the kind. A bool is 0 or 1. */
int64_t warpfit_get_int(const warpfit_tuned* tuned, const char* parameter, int64_t otherwise);
double warpfit_get_double(const warpfit_tuned* tuned, const char* parameter, double otherwise);
/* Any value, as text. */
const char* warpfit_get_string(const warpfit_tuned* tuned, const char* parameter, const char* otherwise);

#ifdef __cplusplus
}
#endif
#endif
