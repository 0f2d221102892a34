// Holds variants/vendor/prototypes.hpp to the vendors' own headers.
#include <gtest/gtest.h>

#include "tests/support/prototypes.hpp"
#include "variants/vendor/prototypes.hpp"

#if __has_include(<cublas_v2.h>) && __has_include(<cusparse.h>)
#include <cublas_v2.h>
#include <cusparse.h>
#define WARPFIT_HAS_CUDA_LIBRARIES
#endif
#if __has_include(<cblas.h>)
#include <cblas.h>
#define WARPFIT_HAS_CBLAS
#endif

namespace warpfit::vendor {
namespace {

TEST(VendorPrototypes, MatchCublasAndCusparse) {
#ifdef WARPFIT_HAS_CUDA_LIBRARIES
  EXPECT_DECLARED_AS(cublasCreate_v2, CreateHandle);
  EXPECT_DECLARED_AS(cublasDestroy_v2, DestroyHandle);
  EXPECT_DECLARED_AS(cublasSetStream_v2, SetStream);
  EXPECT_DECLARED_AS(cublasGetStatusString, DescribeStatus);
  EXPECT_DECLARED_AS(cusparseGetErrorString, DescribeStatus);
  EXPECT_DECLARED_AS(cublasSetMathMode, cublas::SetMathMode);
  EXPECT_DECLARED_AS(cublasSgemm_v2, cublas::Gemm<float>);
  EXPECT_DECLARED_AS(cublasDgemm_v2, cublas::Gemm<double>);
  EXPECT_DECLARED_AS(cublasSgemmStridedBatched, cublas::GemmStridedBatched<float>);
  EXPECT_DECLARED_AS(cublasDgemmStridedBatched, cublas::GemmStridedBatched<double>);
  EXPECT_DECLARED_AS(cublasSsyrk_v2, cublas::Syrk<float>);
  EXPECT_DECLARED_AS(cublasDsyrk_v2, cublas::Syrk<double>);
  EXPECT_DECLARED_AS(cublasStrsm_v2, cublas::Trsm<float>);
  EXPECT_DECLARED_AS(cublasDtrsm_v2, cublas::Trsm<double>);
  EXPECT_EQ(CUBLAS_DEFAULT_MATH, cublas::default_math);
  for (const int zero :
       std::initializer_list<int>{CUBLAS_OP_N, CUBLAS_FILL_MODE_LOWER, CUBLAS_DIAG_NON_UNIT, CUBLAS_SIDE_LEFT})
    EXPECT_EQ(zero, 0);
  for (const int one :
       std::initializer_list<int>{CUBLAS_OP_T, CUBLAS_FILL_MODE_UPPER, CUBLAS_DIAG_UNIT, CUBLAS_SIDE_RIGHT})
    EXPECT_EQ(one, 1);

  EXPECT_DECLARED_AS(cusparseCreate, CreateHandle);
  EXPECT_DECLARED_AS(cusparseDestroy, DestroyHandle);
  EXPECT_DECLARED_AS(cusparseSetStream, SetStream);
  EXPECT_DECLARED_AS(cusparseSgtsv2StridedBatch_bufferSizeExt, cusparse::StridedWorkspace<float>);
  EXPECT_DECLARED_AS(cusparseDgtsv2StridedBatch_bufferSizeExt, cusparse::StridedWorkspace<double>);
  EXPECT_DECLARED_AS(cusparseSgtsv2StridedBatch, cusparse::Strided<float>);
  EXPECT_DECLARED_AS(cusparseDgtsv2StridedBatch, cusparse::Strided<double>);
  EXPECT_DECLARED_AS(cusparseSgtsvInterleavedBatch_bufferSizeExt, cusparse::InterleavedWorkspace<float>);
  EXPECT_DECLARED_AS(cusparseDgtsvInterleavedBatch_bufferSizeExt, cusparse::InterleavedWorkspace<double>);
  EXPECT_DECLARED_AS(cusparseSgtsvInterleavedBatch, cusparse::Interleaved<float>);
  EXPECT_DECLARED_AS(cusparseDgtsvInterleavedBatch, cusparse::Interleaved<double>);
#else
  GTEST_SKIP() << "no CUDA toolkit";
#endif
}

TEST(VendorPrototypes, MatchCblas) {
#ifdef WARPFIT_HAS_CBLAS
  EXPECT_DECLARED_AS(cblas_sgemm, openblas::Gemm<float>);
  EXPECT_DECLARED_AS(cblas_dgemm, openblas::Gemm<double>);
  EXPECT_DECLARED_AS(cblas_ssyrk, openblas::Syrk<float>);
  EXPECT_DECLARED_AS(cblas_dsyrk, openblas::Syrk<double>);
  EXPECT_DECLARED_AS(cblas_strsm, openblas::Trsm<float>);
  EXPECT_DECLARED_AS(cblas_dtrsm, openblas::Trsm<double>);
#else
  GTEST_SKIP() << "no cblas.h";
#endif
}

}  // namespace
}  // namespace warpfit::vendor
