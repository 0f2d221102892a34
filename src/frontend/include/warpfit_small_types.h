// The half-precision and complex types of CUDA and HIP, for parsing without a vendor's headers.
#pragma once

#define WARPFIT_SMALL_FLOAT(one, two)           \
  struct one {                                  \
    unsigned short bits;                        \
    one() = default;                            \
    __host__ __device__ one(float);             \
    __host__ __device__ operator float() const; \
  };                                            \
  struct alignas(4) two {                       \
    one x, y;                                   \
  };
WARPFIT_SMALL_FLOAT(__half, __half2)
WARPFIT_SMALL_FLOAT(__nv_bfloat16, __nv_bfloat162)
#undef WARPFIT_SMALL_FLOAT

typedef __half half;
typedef __half2 half2;
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
typedef float2 cuComplex, cuFloatComplex, hipComplex, hipFloatComplex;
typedef double2 cuDoubleComplex, hipDoubleComplex;
