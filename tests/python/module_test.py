"""The Python module, driving the real command on the cpu device."""

import contextlib
import io
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np

import warpfit

SOURCE = """
__global__ void scale(float* y, const float* x, float factor, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = factor * x[i] + (BLOCK == 128);
}
"""


def tune(n: int = 1000, source: str | Path = SOURCE, **changes: Any) -> warpfit.Result:
    x = np.linspace(1, 2, n, dtype=np.float32)
    keywords: dict[str, Any] = {
        "kernel": "scale",
        "args": [np.zeros_like(x), x, 2.5, np.int32(n)],
        "size": {"n": n},
        "parameters": {"BLOCK": (32, 64, 128)},
        "grid": ["ceil_div(n, BLOCK)"],
        "block": ["BLOCK"],
        "device": "cpu",
        "progress": False,
    }
    return warpfit.tune(source, **(keywords | changes))


class DeviceArray:
    """Like CuPy's and PyOpenCL's, it gives its data only through get()."""

    def __init__(self, array: np.ndarray[Any, Any]) -> None:
        self.get = array.copy

    def __array__(self) -> None:
        raise TypeError("no implicit conversion")


class ModuleTest(unittest.TestCase):
    def setUp(self) -> None:
        self.enterContext(contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory())))
        os.environ.pop("WARPFIT_DB", None)

    def test_a_wrong_variant_fails_and_the_callers_arrays_stay(self) -> None:
        y, x = np.zeros(1000, np.float32), np.ones(1000, np.float32)
        with contextlib.redirect_stderr(io.StringIO()) as shown:
            result = tune(args=[y, DeviceArray(x), 2.5, 1000], progress=True)
        statuses = {trial.config["BLOCK"]: trial.status for trial in result.trials}
        self.assertEqual(statuses, {32: "ok", 64: "ok", 128: "wrong_result"})
        self.assertFalse(y.any())
        self.assertIn("tuning scale", shown.getvalue())
        self.assertEqual(result.problem.read_text().count('role = "inout"'), 1)

    def test_each_tuned_size_is_looked_up_and_no_other(self) -> None:
        self.assertIsNone(warpfit.lookup("scale", size={"n": 1000}, device="cpu"))
        first, second = tune(1000), tune(3000)
        self.assertEqual(warpfit.lookup("scale", size={"n": 1000}, device="cpu"), first.best)
        self.assertEqual(warpfit.lookup("scale", size={"n": 3000}, device=second.device), second.best)
        self.assertIsNone(warpfit.lookup("scale", size={"n": 77}, device="cpu"))
        self.assertEqual(len(warpfit.tune(first.problem, device="cpu", progress=False).trials), 3)

    def test_errors_carry_the_commands_message(self) -> None:
        with self.assertRaisesRegex(warpfit.InputError, "BLOKC"):
            tune(constraints=["BLOKC > 1"])
        with self.assertRaisesRegex(warpfit.WarpfitError, "undeclared_name"):
            tune(source=SOURCE.replace("factor * x", "undeclared_name * x"))
        with self.assertRaisesRegex(warpfit.InputError, r"4 arguments \(y, x, factor, n\)"):
            tune(args=[np.zeros(4, np.float32)])
        with self.assertRaisesRegex(warpfit.WarpfitError, "f64|double"):
            tune(args=[np.zeros(1000), np.ones(1000), 2.5, 1000])

    def test_ctrl_c_stops_the_command_and_raises(self) -> None:
        # A shell's background jobs start with the signal ignored.
        script = (
            "import module_test, signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
            "module_test.tune(parameters={'BLOCK': range(1, 1000)}, budget=999, progress=True)"
        )
        paths = os.pathsep.join([str(Path(__file__).parent), os.environ["PYTHONPATH"]])
        with subprocess.Popen(
            [sys.executable, "-c", script], stderr=subprocess.PIPE, text=True, env=os.environ | {"PYTHONPATH": paths}
        ) as process:
            assert process.stderr is not None
            next(line for line in process.stderr if "trial 1" in line)
            process.send_signal(signal.SIGINT)
            said = process.stderr.read()
        self.assertIn("the same command resumes", said)
        self.assertIn("KeyboardInterrupt", said)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["WARPFIT_CACHE"] = cache
        unittest.main()
