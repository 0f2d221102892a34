"""A folder with one problem and three stores, and the steps that a user can take there."""

import itertools
import json
import os
import random
import subprocess
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from model import HOST, Confirmation, Definition, Knowledge, Run, config_of

STORES = ("main.db", "a.db", "b.db")
SIZES = (100, 400, 1600)
OBJECTIVES = ("time", "time", "max:rate")
GPUS = {"NVIDIA A30": "sm_80", "NVIDIA A100-SXM4-40GB": "sm_80", "NVIDIA H100": "sm_90", "AMD MI250X": "gfx90a"}


class Folder:
    """A scratch folder in which the real program runs."""

    def __init__(self, warpfit: Path, folder: Path, seed: int) -> None:
        self.program = warpfit
        self.folder = folder
        self.random = random.Random(seed)

    def run(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        environment = os.environ | {"WARPFIT_CACHE": str(self.folder / "cache"), "WARPFIT_LOCKS": str(self.folder)}
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False)

    def warpfit(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return self.run(self.program, *arguments)

    def rows(self, *arguments: str) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = json.loads(self.warpfit(*arguments, "--format", "json").stdout or "[]")
        return rows

    def exists(self, store: str) -> bool:
        return (self.folder / store).exists()


class World(Folder):
    def __init__(self, warpfit: Path, folder: Path, seed: int) -> None:
        super().__init__(warpfit, folder, seed)
        self.tunings = 0
        self.definition = Definition()
        self.stores = {store: Knowledge() for store in STORES}
        self.deck: list[Callable[[str], str]] = []
        self.write_problem()

    def write_problem(self) -> None:
        """A parameter that is added reaches no command, as a macro with a default in the source would not."""
        now = self.definition
        added = "".join(f"{name} = [0, 1]\n" for name in now.parameters[1:])
        constraints = [] if now.forbidden is None else [f"n < 200 or V != {now.forbidden}"]
        (self.folder / "p.toml").write_text(
            f'name = "p"\nconstraints = {json.dumps(constraints)}\n[size]\nn = {now.default_size}\n'
            f"[parameters]\nV = {list(now.values)}\n{added}"
            '[command]\nrun = ["sh", "run.sh", "{V}", "{n}"]\ncheck = ["sh", "check.sh", "{V}", "{n}"]\n'
            'time = "t=([0-9]+)"\nunit = "ms"\n[metrics]\nrate = "(1 + V % 2) / time_ms"\n'
        )
        # The winner depends on the size and the source. The card's speed is no part of the problem.
        (self.folder / "run.sh").write_text(
            f"read card < card; echo t=$((card * (10 + 4 * ((3 * $1 + $2 / 300 + {now.version} + 3) % 4))))\n"
        )
        (self.folder / "check.sh").write_text('! [ -e "bad-$1-$2" ]\n')

    def tune(self, store: str, n: int | None = None, values: list[int] | None = None, card: int = 0) -> str:
        """A `card` is how slow the machine is. With one, the run is for time, and only `values` narrow it."""
        now, knowledge = self.definition, self.stores[store]
        n = n or self.random.choice(SIZES)
        objective = "time" if card else self.random.choice(OBJECTIVES)
        if values is None and not card and self.random.random() < 0.4:
            values = self.random.sample(now.values, 2)
        narrowing = ["--set", "V=" + ",".join(map(str, values))] if values else []
        (self.folder / "card").write_text(f"{card or self.random.choice((1, 3))}\n")
        arguments = ["p.toml", "--db", store, "--device", HOST, "--size", f"n={n}", "--objective", objective]
        reports = self.rows("tune", *arguments, *narrowing, "--jobs", "1", "--samples", "1", "--time-limit", "1h")
        self.tunings += 1
        knowledge.tunings[self.tunings] = now
        here = (HOST, n, now.version)
        for report in reports:
            for trial in report["trials"]:
                knowledge.runs.add(Run(*here, config_of(trial["config"]), trial["status"] == "ok"))
            if not report["best"]:
                continue
            known = frozenset(run.config for run in knowledge.runs if (run.device, run.n, run.version) == here)
            winner = config_of(report["best"]["config"])
            # A narrowed run leaves the stored winner in place unless it beats it, and reports only its own.
            for profile in self.rows("query", "p", "--db", store, "--objective", objective) if values else []:
                if profile["origin"] == "measured" and profile["size"]["n"] == n:
                    winner = config_of(profile["config"])
            knowledge.confirmations.add(Confirmation(self.tunings, n, now.version, objective, winner, known))
        return f"tune {store} at n={n} for {objective} {' '.join(narrowing)}"

    def fail(self, store: str) -> str:
        """From now on a value, usually a winner somewhere, gives wrong results at one size. One store finds out."""
        n = self.random.choice(SIZES)
        winners = [one for knowledge in self.stores.values() for one in knowledge.standing_confirmations()]
        values = sorted(dict(one.config)["V"] for one in winners) * 3 + list(self.definition.values)
        value = self.random.choice(
            [v for v in values if v in self.definition.values and v != self.definition.forbidden]
        )
        (self.folder / f"bad-{value}-{n}").touch()
        return f"V={value} fails; " + self.tune(store, n, [value])

    def change(self, definition: Definition) -> None:
        self.definition = definition
        self.write_problem()

    def edit_source(self, _: str) -> str:
        for marker in self.folder.glob("bad-*"):
            marker.unlink()
        self.change(replace(self.definition, version=self.definition.version + 1))
        return "edit the source"

    def edit_file(self, _: str) -> str:
        """The constraint, the values or the default size. None of these changes the source."""
        now, value = self.definition, self.random.randint(1, 3)
        edits = [
            replace(now, forbidden=value),
            replace(now, values=tuple(v for v in range(4) if v != value)),
            replace(now, default_size=self.random.choice(SIZES)),
        ]
        self.change(self.random.choice(edits))
        return f"edit the file to {self.definition}"

    def add_parameter(self, store: str) -> str:
        if len(self.definition.parameters) > 1:
            return self.tune(store)
        before, after = self.random.sample(SIZES, 2)
        first = self.tune(store, before)
        self.change(replace(self.definition, parameters=("V", "W")))
        return f"{first}; add the parameter W; {self.tune(store, after)}"

    def import_recording(self, store: str) -> str:
        """Some of the space on a GPU. Whether a configuration fails there is fixed, as on real hardware."""
        device, n = self.random.choice(sorted(GPUS)), self.random.choice(SIZES)
        names = self.definition.parameters
        space = list(itertools.product(range(4), *([(0, 1)] * (len(names) - 1))))
        cache: dict[str, dict[str, Any]] = {}
        for point in self.random.sample(space, 3):
            values = dict(zip(names, point, strict=True))
            ok = random.Random(f"{device} {n} {point[0]}").random() > 0.3
            cache[str(point)] = values | {"time": self.random.uniform(1, 2) if ok else "RuntimeFailedConfig"}
            self.stores[store].runs.add(Run(device, n, None, config_of(values), ok))
        header = {"problem": "p", "device": device, "arch": GPUS[device], "size": {"n": n}}
        recording = {"device_name": device, "kernel_name": "p", "warpfit": header, "tune_params_keys": names}
        (self.folder / "recording.json").write_text(json.dumps(recording | {"cache": cache}))
        if self.random.random() < 0.6:
            self.warpfit("import", "recording.json", "--db", store)
            return f"import {device} at n={n} into {store}"
        self.warpfit("tune", "--replay", "recording.json", "--strategy", "exhaustive", "--db", store)
        return f"replay {device} at n={n} into {store}"

    def merge(self, store: str) -> str:
        others = [other for other in STORES if other != store and self.exists(other)]
        self.random.shuffle(others)
        if others:
            self.warpfit("db", "merge", "--db", store, *others)
        for other in others:
            self.stores[store].merge(self.stores[other])
        return f"merge {others} into {store}"

    def tune_in_shards(self, _: str) -> str:
        """Two shards on different cards are merged and confirmed together, and then merged again."""
        n = self.random.choice(SIZES)
        # The slowest first, by run.sh's formula. The faster card so gets the worse winner, and the better time.
        values = sorted(self.definition.values, key=lambda v: -((3 * v + n // 300 + self.definition.version + 3) % 4))
        steps = [self.tune("a.db", n, values[:2], card=1), self.tune("b.db", n, values[2:], card=3)]
        steps += [self.merge("main.db"), self.tune("main.db", n, card=4), self.merge("main.db")]
        return "; ".join(steps)

    def prune(self, store: str) -> str:
        self.warpfit("db", "prune", "--db", store)
        return f"prune {store}"

    def take_step(self) -> tuple[str, str]:
        """Returns the store that it touched, and what it did."""
        # Steps are dealt from a shuffled deck, so that a short history has every kind.
        if not self.deck:
            self.deck += [self.tune] * 7
            self.deck += [self.import_recording] * 5 + [self.merge] * 4 + [self.fail] * 3
            self.deck += [self.tune_in_shards] * 2
            self.deck += [self.edit_file, self.edit_file, self.edit_source, self.add_parameter, self.prune]
            self.random.shuffle(self.deck)
            self.deck += [self.tune] * 3  # These come first, so that there is something to make stale.
        step = self.deck.pop()
        # The shards work, and the main store mostly collects.
        store = self.random.choices(STORES, (6, 1, 1) if step == self.merge else (2, 1, 1))[0]
        return "main.db" if step == self.tune_in_shards else store, step(store)
