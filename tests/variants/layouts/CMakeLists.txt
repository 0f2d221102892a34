find_program(WARPFIT_PYTHON python3)
if(WARPFIT_NVCC AND WARPFIT_PYTHON)
  add_test(NAME MatrixInstructions.AgreeWithTheToolkit
           COMMAND "${WARPFIT_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/check_layouts.py" "${WARPFIT_NVCC}" "${PROJECT_SOURCE_DIR}")
  set_tests_properties(MatrixInstructions.AgreeWithTheToolkit PROPERTIES LABELS kernels TIMEOUT 900 SKIP_RETURN_CODE 77)
endif()
