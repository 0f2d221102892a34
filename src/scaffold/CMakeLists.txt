find_package(cereal REQUIRED)
warpfit_module(scaffold USES warpfit_frontend warpfit_launch PRIVATE warpfit_offers cereal::cereal)
