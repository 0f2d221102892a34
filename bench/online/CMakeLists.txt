add_executable(online_bench online_bench.cpp)
warpfit_target_defaults(online_bench)
target_link_libraries(online_bench PRIVATE warpfit::online warpfit_formats fmt::fmt)
