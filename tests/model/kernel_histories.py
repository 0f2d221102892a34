"""Takes random steps with a kernel whose faults are known, and after each checks that no answer is unsafe.

The kernel's V=0 and V=1 share a bug, V=2 is right, and V=3 is right only where 4 divides n. Its default is the
reference, and is sometimes one with the bug. The rules are that
  stale:     a lookup gives nothing that was tuned for other source, unless it is told to allow that;
  reference: once the default is corrected, nothing that matched the old one answers;
  reach:     V=3 answers at no size where it is wrong, unless only a program that tuned itself vouches for it;
  rejected:  what a program rejected never answers at that size, whatever later jobs and merges say;
  agreement: query, the exports, the runtime and the SQL view give one answer.
"""

import argparse
import contextlib
import re
import sqlite3
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from world import Folder

STORES = ("main.db", "shard.db")
TUNED_SIZES = (256, 1024)
ASKED_SIZES = (*TUNED_SIZES, 512, 1001)
BUGGY = (0, 1)
NEEDS_MULTIPLE_OF_4 = 3

# V is an argument, so that all configurations share one compile. Each is several times faster than the one before.
KERNEL = """__global__ void k(float* y, const float* x, int n, int v) {{
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (volatile int wait = 0; wait < 12 * (3 - v) * (3 - v) * (3 - v); wait = wait + 1) {{}}
  if (i < (v == 3 ? n / 4 * 4 : n)) y[i] = (v < 2 ? 3 : 2) * x[i] + {version};
}}
"""
PROBLEM = """source = "k.cu"
size = {{ n = 256 }}
parameters = {{ V = {{ values = [0, 1, 2, 3], default = {default} }} }}
buffers = {{ x = {{ type = "f32", count = "n" }}, y = {{ type = "f32", count = "n", role = "output" }} }}
launch = [{{ kernel = "k", grid = ["ceil_div(n, 64)"], block = [64], args = ["y", "x", "i32(n)", "i32(V)"] }}]
"""


@dataclass
class Knowledge:
    """What a store has been told. Merging two stores is the union of their sets."""

    tuned_versions: set[int] = field(default_factory=set)
    rejections: set[tuple[int, int]] = field(default_factory=set)  # Each is a size and a value.
    online_sizes: set[int] = field(default_factory=set)


class KernelWorld(Folder):
    def __init__(self, warpfit: Path, online_job: Path, folder: Path, seed: int) -> None:
        super().__init__(warpfit, folder, seed)
        self.online_job = online_job
        self.version = 0
        self.default = 0
        self.stores = {store: Knowledge() for store in STORES}
        self.device = next(row for row in self.rows("devices") if row["device"] == "cpu")
        self.write_problem()

    def write_problem(self) -> None:
        (self.folder / "k.cu").write_text(KERNEL.format(version=self.version))
        (self.folder / "k.toml").write_text(PROBLEM.format(default=self.default))

    def tune(self, store: str) -> str:
        n = self.random.choice(TUNED_SIZES)
        self.warpfit("tune", "k.toml", "--db", store, "--device", "cpu", "--size", f"n={n}", "--samples", "1")
        self.stores[store].tuned_versions.add(self.version)
        return f"tune {store} at n={n}"

    def run_online_jobs(self, _: str) -> str:
        """Both stores get a job at one size. Only the first job makes the check that rejects the fastest value."""
        n = self.random.choice(TUNED_SIZES)
        for store, rejected in zip(self.random.sample(STORES, 2), ("13", "1"), strict=True):
            job = self.run(self.online_job, store, self.device["name"], str(self.device["units"]), str(n), rejected)
            self.stores[store].rejections |= {(n, int(value)) for value in job.stdout.split()}
            self.stores[store].online_sizes.add(n)
        return f"online jobs at n={n}; {self.merge('main.db')}"

    def correct_reference(self, _: str) -> str:
        self.default = 2
        self.write_problem()
        return "correct the default"

    def edit_source(self, _: str) -> str:
        self.version += 1
        self.write_problem()
        return "edit the source"

    def merge(self, _: str) -> str:
        if self.exists("shard.db"):
            self.warpfit("db", "merge", "--db", "main.db", "shard.db")
            main, shard = self.stores["main.db"], self.stores["shard.db"]
            main.tuned_versions |= shard.tuned_versions
            main.rejections |= shard.rejections
            main.online_sizes |= shard.online_sizes
        return "merge"

    def prune(self, store: str) -> str:
        self.warpfit("db", "prune", "--db", store)
        return f"prune {store}"

    def steps(self) -> list[Callable[[str], str]]:
        """A history begins with the wrong reference. Programs tune themselves only once it is corrected."""
        later = [self.tune, self.tune, self.run_online_jobs, self.edit_source, self.merge, self.prune]
        self.random.shuffle(later)
        return [self.tune, self.tune, self.merge, self.correct_reference, self.tune, *later]


class KernelChecker:
    def __init__(self, world: KernelWorld, ask_runtime: Path) -> None:
        self.world = world
        self.ask_runtime = ask_runtime
        self.broken: Counter[str] = Counter()
        self.answers: Counter[str] = Counter()

    def expect(self, holds: bool, rule: str, detail: object) -> None:
        if not holds:
            self.broken[rule] += 1
            print(f"    BROKEN {rule}: {detail}")

    def check_safety(self, store: str, n: int, row: dict[str, Any]) -> None:
        world, knowledge, value = self.world, self.world.stores[store], row["config"]["V"]
        context = (store, n, row["match"], value)
        self.answers[row["match"]] += 1
        if row["match"] == "default":
            self.expect(value == world.default, "agreement: the default", context)
            return
        may_be_online = row["timing"] == "online" or (row["match"] == "portable" and bool(knowledge.online_sizes))
        self.expect(not row["stale"], "stale: it answers", context)
        self.expect(may_be_online or world.version in knowledge.tuned_versions, "stale: it is not flagged", context)
        self.expect(value not in BUGGY or world.default in BUGGY or may_be_online, "reference", context)
        self.expect(value != NEEDS_MULTIPLE_OF_4 or n % 4 == 0 or may_be_online, "reach", context)
        self.expect((n, value) not in knowledge.rejections, "rejected", context)

    def check_agreement(self, store: str, n: int, row: dict[str, Any]) -> None:
        world, value = self.world, row["config"]["V"]
        exported = world.warpfit("export", "k", "--db", store, "--device", "cpu", "--size", f"n={n}", "--as", "ini")
        self.expect(re.findall(r"^V=(\d)$", exported.stdout, re.MULTILINE) == [str(value)], "agreement: ini", (n, row))
        found = world.run(self.ask_runtime, "snapshot.db", "k", "cpu", str(n), "").stdout
        self.expect(
            found == ("" if row["match"] == "default" else f"fresh\nV={value}\n"), "agreement: runtime", (n, row)
        )

    def check_view(self, store: str) -> None:
        """The view cannot see an edit that no tuning has followed, so this is only for a store that was just tuned."""
        listed = self.world.rows("query", "k", "--db", store)
        expected = sorted((row["size"]["n"], row["timing"], row["stale"]) for row in listed if row["match"] == "exact")
        with contextlib.closing(sqlite3.connect(self.world.folder / store)) as database:
            viewed = sorted(database.execute("SELECT json_extract(size, '$.n'), timing, stale FROM profiles"))
        self.expect(viewed == expected, "agreement: the view", (viewed, expected))

    def check(self, store: str) -> None:
        self.world.warpfit("export", "k", "--db", store, "-o", "snapshot.db")
        for n in ASKED_SIZES:
            rows = self.world.rows("query", "k", "--db", store, "--device", "cpu", "--size", f"n={n}")
            self.expect(len(rows) == 1, "agreement: one device has one answer", (store, n, rows))
            for row in rows:
                self.check_safety(store, n, row)
                self.check_agreement(store, n, row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for program in ("warpfit", "ask_runtime", "online_job"):
        parser.add_argument(program, type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        world = KernelWorld(options.warpfit.resolve(), options.online_job.resolve(), Path(folder), options.seed)
        checker = KernelChecker(world, options.ask_runtime.resolve())
        for number, step in enumerate(world.steps(), start=1):
            store = world.random.choices(STORES, (2, 1))[0]
            print(f"{number}. {step(store)}", flush=True)
            if step == world.tune:
                checker.check_view(store)
            for each in filter(world.exists, STORES):
                checker.check(each)
    print(f"Answers checked: {dict(checker.answers)}")
    if checker.broken or not checker.answers["exact"]:
        sys.exit(f"Broken: {dict(checker.broken)}")


if __name__ == "__main__":
    main()
