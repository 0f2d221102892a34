"""Tunes CUDA, HIP and OpenCL kernels from Python, by driving the warpfit command.

result = warpfit.tune(source, kernel="twice", args=[y, x, np.int32(n)], size={"n": n},
                      parameters={"BLOCK": [64, 128, 256]}, grid=["ceil_div(n, BLOCK)"], block=["BLOCK"])
result.best                               # {"BLOCK": 128}
warpfit.lookup("twice", size={"n": n})    # the same, from the store
"""

from warpfit._command import InputError, WarpfitError
from warpfit._results import Result, Trial
from warpfit._tuning import lookup, tune

__all__ = ["InputError", "Result", "Trial", "WarpfitError", "lookup", "tune"]
