warpfit_test(answers LABEL e2e USES warpfit_answers warpfit_runtime nlohmann_json::nlohmann_json)
add_dependencies(answers_tests warpfit)
