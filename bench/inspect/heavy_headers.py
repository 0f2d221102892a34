#!/usr/bin/env python3
"""The CPU time of a further variant of a file with a framework's headers, beside that of `nvcc -c` for the file."""

import argparse
import json
import tempfile
from pathlib import Path

from against_nvrtc import ROOT, inspect

REDUCTION = """
__global__ void k(float* x) {
  using Reduce = cub::BlockReduce<float, BLOCK>;
  __shared__ Reduce::TempStorage storage;
  x[blockIdx.x] = Reduce(storage).Sum(x[threadIdx.x]);
}
"""
PLAIN = """
__global__ void __launch_bounds__(BLOCK) k(float* x) { x[blockIdx.x * BLOCK + threadIdx.x] *= 2; }
"""
MAIN = """
int main() {
  thrust::device_vector<float> x(1024);
  k<<<1, BLOCK>>>(x.data().get());
  %s
}
"""
VECTOR = "#include <thrust/device_vector.h>\n"
SORT = "#include <cub/cub.cuh>\n#include <thrust/sort.h>\n"
# Each has its compiler and its source.
CASES = {
    "cub": ("nvrtc", "#include <cub/block/block_reduce.cuh>\n" + REDUCTION),
    "thrust-vector": ("nvcc", VECTOR + PLAIN + MAIN % ""),
    "thrust-sort": ("nvcc", VECTOR + SORT + REDUCTION + MAIN % "thrust::sort(x.begin(), x.end());"),
}
PROBLEM = """source = "k.cu"
parameters = { BLOCK = "range(32, 1025, 32)" }
buffers = { x = { type = "f32", count = 1024, role = "inout" } }
launch = [{ kernel = "k", grid = [1], block = ["BLOCK"], args = ["x"] }]
"""


def seconds_for(variants: int, command: list[str]) -> float:
    output, cpu, _ = inspect([*command, "--budget", str(variants)])
    if sum(row["status"] == "ok" for row in json.loads(output)) != variants:
        raise SystemExit(f"not every variant was built:\n{output}")
    return cpu


def report(name: str, warpfit: str, further: int) -> None:
    compiler, source = CASES[name]
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "k.cu").write_text(source)
        (Path(folder) / "k.toml").write_text(PROBLEM)
        _, whole, _ = inspect(["nvcc", "-arch=sm_90", "-DBLOCK=128", "-c", f"{folder}/k.cu", "-o", f"{folder}/k.o"])
        command = [warpfit, "inspect", f"{folder}/k.toml", "--arch", "sm_90", "--compiler", compiler]
        command += ["--jobs", "1", "--format", "json"]
        first = seconds_for(1, command)
        each = (seconds_for(1 + further, command) - first) / further
    print(
        f"{name}, with {compiler}: the first variant {first:.1f} s, a further one {each:.2f} s, "
        f"nvcc -c {whole:.1f} s; ratio {each / whole:.2f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--warpfit", default=str(ROOT / "build/warpfit"))
    parser.add_argument("--further", type=int, default=4, help="how many variants follow the first")
    arguments = parser.parse_args()
    for name in arguments.cases:
        report(name, arguments.warpfit, arguments.further)


if __name__ == "__main__":
    main()
