# Random histories of a real store, held against a simple model of what it may answer.
add_executable(ask_runtime ask_runtime.c)
target_link_libraries(ask_runtime PRIVATE warpfit::runtime)
add_executable(online_job online_job.c)
target_link_libraries(online_job PRIVATE warpfit::online)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
foreach(seed 1 2)
  add_test(NAME Answers.FollowTheModel/${seed}
           COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/random_histories.py" $<TARGET_FILE:warpfit>
                   $<TARGET_FILE:ask_runtime> --compiler "${CMAKE_CXX_COMPILER}" --seed ${seed})
  set_tests_properties(Answers.FollowTheModel/${seed} PROPERTIES LABELS e2e TIMEOUT 900)
endforeach()
add_test(NAME Answers.AreNeverUnsafe
         COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/kernel_histories.py" $<TARGET_FILE:warpfit>
                 $<TARGET_FILE:ask_runtime> $<TARGET_FILE:online_job>)
set_tests_properties(Answers.AreNeverUnsafe PROPERTIES LABELS e2e TIMEOUT 900)
