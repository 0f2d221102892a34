// Waves on a membrane, in plain OpenCL. It knows nothing of warpfit; docs/tutorial.md makes it faster.
// Build: cc -g waves.c -o waves -lOpenCL        Usage, beside waves.cl: waves [SIDE [STEPS]]
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static void check(cl_int code, const char* what) {
  if (code == CL_SUCCESS) return;
  fprintf(stderr, "waves: %s failed with OpenCL error %d\n", what, code);
  exit(1);
}

static cl_program build_kernels(cl_context context, cl_device_id device) {
  static char text[65536];
  FILE* file = fopen("waves.cl", "r");
  if (file == NULL || fread(text, 1, sizeof(text) - 1, file) == 0) {
    fprintf(stderr, "waves: cannot read waves.cl\n");
    exit(1);
  }
  fclose(file);
  const char* source = text;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  check(clBuildProgram(program, 1, &device, "", NULL, NULL), "building");
  return program;
}

// Each of the kernels takes what it writes, what it reads, and a count.
static cl_kernel make_kernel(cl_program program, const char* name, cl_mem output, cl_mem input, int count) {
  cl_int code;
  cl_kernel kernel = clCreateKernel(program, name, &code);
  check(code, name);
  clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void*)&output);
  clSetKernelArg(kernel, 1, sizeof(cl_mem), (const void*)&input);
  clSetKernelArg(kernel, 2, sizeof(count), &count);
  return kernel;
}

static size_t rounded_up(size_t count, size_t multiple) { return (count + multiple - 1) / multiple * multiple; }

int main(int argc, char** argv) {
  const int side = argc > 1 ? atoi(argv[1]) : 1000;
  const int steps = argc > 2 ? atoi(argv[2]) : 200;
  if (side < 3 || side > 30000 || steps < 1) {
    fprintf(stderr, "usage: waves [SIDE [STEPS]], with a side from 3 to 30000\n");
    return 2;
  }

  cl_platform_id platform;
  cl_device_id device;
  cl_int code;
  check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
  check(code, "making a context");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = build_kernels(context, device);

  const int cells = side * side;
  float* host = calloc(cells, sizeof(float));
  cl_mem speed = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, cells * sizeof(float), host, NULL);
  cl_mem crest = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, side * sizeof(float), host, NULL);
  for (int i = 0; i < cells; ++i) host[i] = (float)(i % 17) / 16;
  cl_mem height = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, cells * sizeof(float), host, NULL);
  cl_kernel accelerate = make_kernel(program, "accelerate", speed, height, side);
  cl_kernel advance = make_kernel(program, "advance", height, speed, cells);
  cl_kernel crests = make_kernel(program, "crests", crest, height, side);

  const size_t tile[2] = {2, 32};
  const size_t square[2] = {rounded_up(side, tile[0]), rounded_up(side, tile[1])};
  const size_t group = 4;
  const size_t all_cells = rounded_up(cells, group);
  const size_t walkers = 16;
  for (int step = 0; step < steps; ++step) {
    check(clEnqueueNDRangeKernel(queue, accelerate, 2, NULL, square, tile, 0, NULL, NULL), "accelerate");
    check(clEnqueueNDRangeKernel(queue, advance, 1, NULL, &all_cells, &group, 0, NULL, NULL), "advance");
    check(clEnqueueNDRangeKernel(queue, crests, 1, NULL, &walkers, &group, 0, NULL, NULL), "crests");
  }
  check(clEnqueueReadBuffer(queue, crest, CL_TRUE, 0, side * sizeof(float), host, 0, NULL, NULL), "reading");
  double sum = 0;
  for (int x = 0; x < side; ++x) sum += host[x];
  printf("mean crest after %d steps: %.6f\n", steps, sum / side);
  free(host);
  return 0;
}
