// Bodies that attract each other, in plain OpenCL. It knows nothing of warpfit.
// Build: cc nbody.c -o nbody -lOpenCL        Usage: nbody [BODIES]
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef BLOCK
#define BLOCK 64
#endif
#ifndef UNROLL
#define UNROLL 1
#endif

// A body is its position and, in w, its mass. A work-group loads a tile of bodies at a time into local memory.
static const char* source =
    "__kernel void attract(__global float4* speed, __global const float4* body, __local float4* tile,\n"
    "                      float dt, int n) {\n"
    "  const int i = get_global_id(0);\n"
    "  const int lane = get_local_id(0);\n"
    "  const int width = get_local_size(0);\n"
    "  const float3 here = body[min(i, n - 1)].xyz;\n"
    "  float3 pull = 0;\n"
    "  for (int start = 0; start < n; start += width) {\n"
    "    tile[lane] = start + lane < n ? body[start + lane] : 0;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    for (int j = 0; j < width; j += UNROLL) {\n"
    "#pragma unroll\n"
    "      for (int k = 0; k < UNROLL; ++k) {\n"
    "        const float3 d = tile[j + k].xyz - here;\n"
    "        const float r = rsqrt(dot(d, d) + 0.01f);\n"
    "        pull += tile[j + k].w * r * r * r * d;\n"
    "      }\n"
    "    }\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  }\n"
    "  if (i < n) speed[i].xyz += dt * pull;\n"
    "}\n"
    "\n"
    "__kernel void drift(__global float4* body, __global const float4* speed, float dt, int n) {\n"
    "  const int i = get_global_id(0);\n"
    "  if (i < n) body[i].xyz += dt * speed[i].xyz;\n"
    "}\n";

static void check(cl_int code, const char* what) {
  if (code == CL_SUCCESS) return;
  fprintf(stderr, "nbody: %s failed with OpenCL error %d\n", what, code);
  exit(1);
}

int main(int argc, char** argv) {
  const int steps = 10;
  const float dt = 0.01f;
  const int n = argc > 1 ? atoi(argv[1]) : 500;
  if (n < 1 || n > 1000000) {
    fprintf(stderr, "usage: nbody [BODIES], from 1 to 1000000\n");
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
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  char options[32];
  snprintf(options, sizeof(options), "-DUNROLL=%d", UNROLL);
  check(clBuildProgram(program, 1, &device, options, NULL, NULL), "building");

  const size_t bytes = n * sizeof(cl_float4);
  cl_float4* host = calloc(n, sizeof(cl_float4));
  cl_mem speed = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, host, NULL);
  for (int i = 0; i < n; ++i) host[i] = (cl_float4){{i % 7 / 7.0f, i % 11 / 11.0f, i % 13 / 13.0f, 1.0f / n}};
  cl_mem body = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, host, NULL);

  cl_kernel attract = clCreateKernel(program, "attract", NULL);
  clSetKernelArg(attract, 0, sizeof(speed), &speed);
  clSetKernelArg(attract, 1, sizeof(body), &body);
  clSetKernelArg(attract, 2, BLOCK * sizeof(cl_float4), NULL);
  clSetKernelArg(attract, 3, sizeof(dt), &dt);
  clSetKernelArg(attract, 4, sizeof(n), &n);
  cl_kernel drift = clCreateKernel(program, "drift", NULL);
  clSetKernelArg(drift, 0, sizeof(body), &body);
  clSetKernelArg(drift, 1, sizeof(speed), &speed);
  clSetKernelArg(drift, 2, sizeof(dt), &dt);
  clSetKernelArg(drift, 3, sizeof(n), &n);

  const size_t block = BLOCK;
  const size_t threads = (n + block - 1) / block * block;
  for (int step = 0; step < steps; ++step) {
    check(clEnqueueNDRangeKernel(queue, attract, 1, NULL, &threads, &block, 0, NULL, NULL), "attract");
    check(clEnqueueNDRangeKernel(queue, drift, 1, NULL, &threads, &block, 0, NULL, NULL), "drift");
  }
  check(clEnqueueReadBuffer(queue, body, CL_TRUE, 0, bytes, host, 0, NULL, NULL), "reading");
  printf("BLOCK=%d UNROLL=%d: the first body has moved to x = %.5f\n", BLOCK, UNROLL, host[0].s[0]);
  free(host);
  return 0;
}
