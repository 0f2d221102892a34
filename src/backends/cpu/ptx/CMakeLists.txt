warpfit_module(ptx PRIVATE fmt::fmt)
# Each instruction rounds as PTX says, so the host's compiler must not fuse two of them.
target_compile_options(warpfit_ptx PRIVATE -ffp-contract=off)
