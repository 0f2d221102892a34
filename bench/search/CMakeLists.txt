add_executable(search_bench main.cpp costs.cpp quality.cpp recorded.cpp replay.cpp synthetic.cpp)
warpfit_target_defaults(search_bench)
target_link_libraries(search_bench PRIVATE warpfit_search warpfit_formats warpfit_workload fmt::fmt)
