"""Runs the warpfit command, shows its progress, and reads its JSON."""

import importlib.metadata
import json
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from typing import Any

ERROR_PREFIX = "warpfit: error: "
STATUS_FOR_BAD_INPUT = 2


class WarpfitError(RuntimeError):
    """The command failed. The text is its own message."""


class InputError(WarpfitError, ValueError):
    """The command refused what it was given."""


def find_command() -> str:
    """The command that was installed with this module, even if its environment is not active. Else the one on PATH."""
    for distribution in importlib.metadata.distributions(name="warpfit"):
        for file in distribution.files or []:
            if file.parts[-2:] == ("bin", "warpfit"):
                return str(file.locate())
    on_path = shutil.which("warpfit")
    if on_path is None:
        raise WarpfitError("the warpfit command is not installed; `pip install .` in its checkout installs it")
    return on_path


def read_messages(lines: Iterable[str], show: bool) -> str:
    """Returns the error, if there is one, and otherwise the last thing said. An error may run over several lines."""
    said: list[str] = []
    has_failed = False
    for line in lines:
        if not has_failed:
            said.clear()
        has_failed = has_failed or line.startswith(ERROR_PREFIX)
        said.append(line)
        if show and not has_failed:
            print(line, end="", file=sys.stderr, flush=True)
    return "".join(said).removeprefix(ERROR_PREFIX).strip()


def run_json(arguments: Sequence[str], show_progress: bool = False) -> Any:
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as output,
        # In a session of its own, it gets Ctrl-C from us alone: a second one would end it before it had tidied up.
        subprocess.Popen(
            [find_command(), *arguments, "--format", "json"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process,
    ):
        assert process.stderr is not None
        try:
            message = read_messages(process.stderr, show_progress)
        except BaseException:
            process.send_signal(signal.SIGINT)
            read_messages(process.stderr, show_progress)
            process.wait()
            raise
        status = process.wait()
        if status != 0:
            error = InputError if status == STATUS_FOR_BAD_INPUT else WarpfitError
            raise error(message or f"warpfit ended with status {status}")
        output.seek(0)
        return json.load(output)
