"""How the exported header's compile time, `portability` and `report` grow from 200 profiles to 2,000.

Usage: many_profiles.py WARPFIT [WARPFIT...]
Each program gets the same made-up profiles: ten devices, with 32 trials at each size.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

USE = """#include "tuned.hpp"
constexpr auto fixed = warpfit::tuned::k::lookup("D3", 77);
int at_run_time(long long n) { return warpfit::tuned::k::lookup("D3", n).p0 + fixed.p1; }
"""


def cpu_seconds(folder: Path, *command: str | Path) -> float:
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(map(str, command[:4]))}")
    return usage.ru_utime + usage.ru_stime


def write_caches(folder: Path, profiles: int) -> list[str]:
    generator = random.Random(profiles)
    for index in range(profiles):
        trials = {
            str(j): {"p0": j & 3, "p1": j >> 2 & 3, "p2": j >> 4, "time": 1 + generator.random()} for j in range(32)
        }
        header = {"device_name": f"D{index % 10}", "kernel_name": "k", "problem_size": [8 + index // 10]}
        cache = header | {"tune_params_keys": ["p0", "p1", "p2"], "cache": trials}
        (folder / f"{index}.json").write_text(json.dumps(cache))
    return [f"{index}.json" for index in range(profiles)]


def measure(warpfit: Path, profiles: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "use.cpp").write_text(USE)
        store = ["--db", "many.db"]
        cpu_seconds(folder, warpfit, "import", *write_caches(folder, profiles), *store)
        return {
            "export --as header": cpu_seconds(folder, warpfit, "export", "-o", "tuned.hpp", *store),
            "g++ -O2 of a lookup": cpu_seconds(folder, "g++", "-O2", "-std=c++17", "-c", "use.cpp"),
            "portability": cpu_seconds(folder, warpfit, "portability", *store),
            "portability --format json": cpu_seconds(folder, warpfit, "portability", "--format", "json", *store),
            "report": cpu_seconds(folder, warpfit, "report", *store),
        }


def main() -> None:
    print("| Program | Step | CPU s, 200 profiles | CPU s, 2,000 | Growth |\n|---|---|---|---|---|")
    for program in sys.argv[1:]:
        few, many = (measure(Path(program).resolve(), profiles) for profiles in (200, 2000))
        for step, seconds in few.items():
            print(
                f"| {program} | {step} | {seconds:.2f} | {many[step]:.2f} | {many[step] / seconds:.1f}x |", flush=True
            )


if __name__ == "__main__":
    main()
