warpfit_test(variants LABEL kernels USES warpfit_problems warpfit_backends fmt::fmt)

# Vendor prototypes are held to whichever real headers this machine has.
if(WARPFIT_CUDA_INCLUDE_DIR)
  set_property(SOURCE vendor_test.cpp PROPERTY COMPILE_OPTIONS -idirafter "${WARPFIT_CUDA_INCLUDE_DIR}")
endif()

warpfit_add_folders()
