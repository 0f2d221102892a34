// The real NVRTC, with each cubin's PTX appended to it.
#include <nvrtc.h>

#include "tests/stand_in/cubin.hpp"
#include "tests/stand_in/real_compiler.hpp"

using namespace warpfit::stand_in;

extern "C" {

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) {
  const nvrtcResult result = REAL(nvrtcGetCUBINSize)(program, size);
  size_t ptx_size = 0;
  if (result != NVRTC_SUCCESS || *size == 0) return result;
  REAL(nvrtcGetPTXSize)(program, &ptx_size);
  *size += ptx_mark.size() + ptx_size;
  return result;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin) {
  const nvrtcResult result = REAL(nvrtcGetCUBIN)(program, cubin);
  size_t size = 0;
  REAL(nvrtcGetCUBINSize)(program, &size);
  if (result != NVRTC_SUCCESS || size == 0) return result;
  size += ptx_mark.copy(cubin + size, ptx_mark.size());
  return REAL(nvrtcGetPTX)(program, cubin + size);
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name, int count,
                               const char* const* texts, const char* const* names) {
  return REAL(nvrtcCreateProgram)(program, source, name, count, texts, names);
}
nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  return REAL(nvrtcCompileProgram)(program, count, options);
}
nvrtcResult nvrtcGetLoweredName(nvrtcProgram program, const char* name, const char** lowered) {
  return REAL(nvrtcGetLoweredName)(program, name, lowered);
}
nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) { return REAL(nvrtcDestroyProgram)(program); }
nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char* name) {
  return REAL(nvrtcAddNameExpression)(program, name);
}
nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* size) {
  return REAL(nvrtcGetProgramLogSize)(program, size);
}
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) { return REAL(nvrtcGetProgramLog)(program, log); }
nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t* size) { return REAL(nvrtcGetPTXSize)(program, size); }
nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* ptx) { return REAL(nvrtcGetPTX)(program, ptx); }
nvrtcResult nvrtcVersion(int* major, int* minor) { return REAL(nvrtcVersion)(major, minor); }
nvrtcResult nvrtcGetNumSupportedArchs(int* count) { return REAL(nvrtcGetNumSupportedArchs)(count); }
nvrtcResult nvrtcGetSupportedArchs(int* archs) { return REAL(nvrtcGetSupportedArchs)(archs); }
const char* nvrtcGetErrorString(nvrtcResult result) { return REAL(nvrtcGetErrorString)(result); }

}  // extern "C"
