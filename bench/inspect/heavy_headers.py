#!/usr/bin/env python3
"""The CPU time that `warpfit inspect` takes for a variant whose source includes CUB or is a whole program."""

import argparse
import json
import tempfile
from pathlib import Path

from against_nvrtc import ROOT, inspect

KERNEL = """
__global__ void sum(float* x) {
  using Reduce = cub::BlockReduce<float, BLOCK>;
  __shared__ Reduce::TempStorage storage;
  x[blockIdx.x] = Reduce(storage).Sum(x[threadIdx.x]);
}
"""
MAIN = """
int main() {
  thrust::device_vector<float> x(1024);
  sum<<<1, BLOCK>>>(x.data().get());
  thrust::sort(x.begin(), x.end());
}
"""
SOURCES = {
    "nvrtc": "#include <cub/block/block_reduce.cuh>\n" + KERNEL,
    "nvcc": "#include <cub/cub.cuh>\n#include <thrust/device_vector.h>\n#include <thrust/sort.h>\n" + KERNEL + MAIN,
}
PROBLEM = """source = "sum.cu"
parameters = { BLOCK = "range(32, 1025, 32)" }
buffers = { x = { type = "f32", count = 1024, role = "inout" } }
launch = [{ kernel = "sum", grid = [1], block = ["BLOCK"], args = ["x"] }]
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=[str(ROOT / "build/warpfit")], help="builds to compare")
    parser.add_argument("--compiler", choices=SOURCES, default="nvrtc")
    parser.add_argument("--budget", default="8")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "sum.cu").write_text(SOURCES[arguments.compiler])
        (Path(folder) / "sum.toml").write_text(PROBLEM)
        options = ["--arch", "sm_90", "--compiler", arguments.compiler, "--budget", arguments.budget, "--jobs", "1"]
        for program in arguments.programs:
            output, cpu, _ = inspect([program, "inspect", f"{folder}/sum.toml", *options, "--format", "json"])
            built = sum(row["status"] == "ok" for row in json.loads(output))
            print(f"{program}: {built} variants, {cpu / built:.2f} CPU-seconds each")


if __name__ == "__main__":
    main()
