"""Runs the steps of one part against its clock, prints their verdicts and keeps their output."""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import tarfile
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gpu_check.bundle import Programs

Json = dict[str, Any]
Words = Sequence["str | Path"]
STEP_WIDTH = 24
VERDICT_WIDTH = 11


def first_line(message: str) -> str:
    return message.partition("\n")[0]


def file_stem(step: str) -> str:
    return re.sub(r"\W+", "-", step)


class Check:
    """One part on one device. Each step leaves its output in `logs`."""

    def __init__(self, programs: Programs, logs: Path, scratch: Path, seconds: float, added: dict[str, str]) -> None:
        self.programs = programs
        self.logs = logs
        self.deadline = time.monotonic() + seconds
        self.scratch = scratch
        self.failures: list[str] = []
        self.printed: list[str] = []
        self.table: list[str] = []
        # A fresh store and cache, so that nothing is reused.
        self.environment = (
            os.environ | added | {"WARPFIT_DB": str(scratch / "warpfit.db"), "WARPFIT_CACHE": str(scratch)}
        )

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def say(self, line: str) -> None:
        print(line, flush=True)
        self.printed.append(line)

    def detail(self, line: str) -> None:
        self.say(f"{'':<{STEP_WIDTH + VERDICT_WIDTH}}{line}")

    def attempt(self, step: str, action: Callable[..., None], *arguments: Any) -> None:
        """Runs one step. Time on a GPU is scarce, so not even a fault in this script may cost the other steps."""
        if self.seconds_left() < 3:
            self.report(step, "not run", "out of time")
            return
        try:
            action(*arguments)
        except Exception as error:
            (self.logs / f"{file_stem(step)}.traceback").write_text(traceback.format_exc())
            self.verdict(step, False, f"{type(error).__name__}: {error}")

    def run(self, step: str, command: Words, limit: float) -> tuple[bool, str]:
        """Whether it succeeded in time, and its standard output."""
        stem = self.logs / file_stem(step)
        with stem.with_suffix(".out").open("w") as out, stem.with_suffix(".log").open("w") as log:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=out, stderr=log, env=self.environment, start_new_session=True
            )
            try:
                process.wait(max(1, min(limit, self.seconds_left())))
            except subprocess.TimeoutExpired:
                log.write("\ngpu-check: stopped, out of time\n")
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        return process.wait() == 0, stem.with_suffix(".out").read_text(errors="replace")

    def warpfit(self, step: str, arguments: Words, limit: float) -> list[Json]:
        """Its JSON output; empty if there is none."""
        _, output = self.run(step, [self.programs.warpfit, *arguments, "--format", "json"], limit)
        try:
            return list(json.loads(output))
        except json.JSONDecodeError:
            return []

    def verdict(self, step: str, passed: bool, detail: str) -> None:
        self.report(step, "ok" if passed else "FAILED", detail)
        if not passed:
            self.failures.append(step)

    def report(self, step: str, word: str, detail: str) -> None:
        self.say(f"{step + ' ':<{STEP_WIDTH}}{word:<{VERDICT_WIDTH}}{detail}")

    def last_words(self, step: str) -> str:
        lines = (self.logs / file_stem(step)).with_suffix(".log").read_text(errors="replace").splitlines()
        return lines[-1] if lines else "no output"

    def tune_file(self, step: str, problem: Path, options: Words, limit: float) -> Json | None:
        """The result of one run with a store of its own. Without a winner, the step has failed."""
        store = self.scratch / f"{file_stem(step)}.db"
        results = self.warpfit(step, ["tune", problem, "--db", store, *options], limit)
        if results and results[0]["best"]:
            return results[0]
        self.verdict(step, False, self.last_words(step))
        return None

    def verdict_on_trials(self, step: str, result: Json | None, detail: str = "") -> None:
        if result:
            statuses = [trial["status"] for trial in result["trials"]]
            facts = f"{statuses.count('ok')} of {len(statuses)} trials ok with {result['compiler']}"
            self.verdict(step, set(statuses) == {"ok"}, facts + detail)


def pack_logs(check: Check) -> Path:
    """Adds the summary, the table for the docs and the store to the logs, and makes one archive of them."""
    (check.logs / "summary.txt").write_text("\n".join(check.printed) + "\n")
    (check.logs / "table.md").write_text("\n".join(check.table) + "\n")
    for store in check.scratch.glob("warpfit.db*"):
        shutil.copyfile(store, check.logs / store.name.replace("warpfit", "gpu-check"))
    archive = check.logs.with_name(check.logs.name + ".tar.gz")
    with tarfile.open(archive, "w:gz") as packed:
        packed.add(check.logs, check.logs.name)
    return archive
