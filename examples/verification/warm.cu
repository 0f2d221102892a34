// One step of heating. With LAZY it wrongly skips half of the field; docs/verification.md shows how that is caught.
__global__ void warm(float* kelvin, const float* heat, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < (LAZY ? n / 2 : n)) kelvin[i] += 0.01f * heat[i];
}
