// The CUDA functions that a launch under `warpfit capture` calls. Each succeeds at once, whatever its arguments.
extern "C" {
int __cudaRegisterFunction() { return 0; }
int cudaLaunchKernel() { return 0; }
int cudaPeekAtLastError() { return 0; }
int cudaGetLastError() { return 0; }
int cudaGetDevice() { return 0; }
int cudaGetDeviceProperties() { return 0; }
int cudaDriverGetVersion() { return 0; }
int cudaFuncGetAttributes() { return 0; }
int cudaStreamIsCapturing() { return 0; }
int cudaEventCreate() { return 0; }
int cudaEventRecord() { return 0; }
int cudaEventQuery() { return 0; }
int cudaEventElapsedTime() { return 0; }
}
