# The module finds the command on PATH, as it does when it is used from a checkout.
add_test(NAME PythonModule COMMAND "${PROJECT_SOURCE_DIR}/.venv/bin/python" "${CMAKE_CURRENT_SOURCE_DIR}/module_test.py")
set_tests_properties(PythonModule PROPERTIES LABELS e2e TIMEOUT 900
  ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/python;PYTHONDONTWRITEBYTECODE=1"
  ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${PROJECT_BINARY_DIR}")
