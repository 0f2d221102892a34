warpfit_module(ptx PRIVATE fmt::fmt)
# Each instruction rounds as PTX says, so the host's compiler must not fuse two of them.
target_compile_options(warpfit_ptx PRIVATE -ffp-contract=off)
# The loops over a warp's lanes need vectorising: half precision runs at half the speed without it.
target_compile_options(warpfit_ptx PRIVATE $<$<CONFIG:Release>:-O3>)
