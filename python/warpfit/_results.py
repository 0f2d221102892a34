"""What `warpfit tune` reports, as Python values."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Value = int | float | bool | str
Configuration = dict[str, Value]


@dataclass(frozen=True)
class Trial:
    config: Configuration
    status: str  # "ok", "compile_error", "too_large", "wrong_result", "crash" or "timeout".
    time_ms: float | None


@dataclass(frozen=True)
class Result:
    best: Configuration
    time_ms: float
    speedup: float | None  # Over the default configuration. None if that does not work.
    significant: bool  # Whether the gain is beyond the noise.
    device: str
    problem: Path  # The problem file, which the other commands take too.
    trials: list[Trial] = field(repr=False)
    json: dict[str, Any] = field(repr=False)  # All that `warpfit tune --format json` printed.

    @staticmethod
    def from_json(report: dict[str, Any], problem: Path) -> "Result":
        return Result(
            best=report["best"]["config"],
            time_ms=report["best"]["time_ms"],
            speedup=report["speedup"],
            significant=report["significant"],
            device=report["device"],
            problem=problem,
            trials=[Trial(trial["config"], trial["status"], trial["time_ms"]) for trial in report["trials"]],
            json=report,
        )
