// The stand-in for an OpenCL loader that has no layers, as those of NVIDIA's and AMD's toolkits. It finds no platform.
extern "C" int clGetPlatformIDs(unsigned /*room*/, void** /*platforms*/, unsigned* count) {
  constexpr int platform_not_found = -1001;
  if (count != nullptr) *count = 0;
  return platform_not_found;
}
