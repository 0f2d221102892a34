"""Holds the built-ins' matrix instructions and asynchronous copies to the CUDA toolkit's own.

The cpu device and the kernels both follow the PTX manual's tables of fragments, so running one on the other cannot show
a misreading of them. This check does without the tables. For sm_100, ptxas makes every FP64 shape from one machine
instruction, DMMA.8x8x4, and writes out the addresses from which <mma.h> loads its operands. Running that machine code
on symbols first tells which lane holds what, and then whether our products are A B + C.

Usage: check_layouts.py NVCC PROJECT_FOLDER. The exit status is 77 if the tools cannot do the check.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

SKIPPED = 77
LANES = range(32)
# The kernels' three pointers are this far apart, and far below 2^32, so the high halves of addresses are all zero.
SPACING = 1 << 20
FIRST_PARAMETER = 0x380

Element = tuple[str, int]  # A matrix's name, and an index into it.
Sum = list[tuple[Element, ...]]  # Products of elements.
Instruction = tuple[str, list[str]]


class CannotCheckError(Exception):
    """This toolkit makes code that the check cannot read."""


@dataclass
class Layout:
    """For each lane, the row and column of its element of A, of B, and of its two elements of C."""

    a: list[tuple[int, int]] = field(default_factory=list)
    b: list[tuple[int, int]] = field(default_factory=list)
    c: list[list[tuple[int, int]]] = field(default_factory=list)


def following(register: str, count: int) -> str:
    prefix = register.rstrip("0123456789")
    return f"{prefix}{int(register[len(prefix) :]) + count}"


@dataclass
class Lane:
    index: int
    integers: dict[str, int] = field(default_factory=dict)
    reals: dict[str, Sum] = field(default_factory=dict)

    def read(self, operand: str) -> int:
        if operand.startswith("-"):
            return -self.read(operand[1:])
        if operand.startswith("0x"):
            return int(operand, 16)
        if operand in ("SR_TID.X", "SR_LANEID"):
            return self.index
        return self.integers.get(operand, 0)

    def element(self, operand: str, offset: int) -> Element:
        register, _, displacement = operand.rpartition("[")[2].rstrip("]").partition("+")
        address = self.read(register.removesuffix(".64")) + self.read(displacement or "RZ")
        return "abc"[address // SPACING - 1], address % SPACING // 8 + offset

    def compute(self, opcode: str, operands: list[str]) -> None:
        name = opcode.split(".")[0]
        if name in ("LDC", "LDCU"):
            first = int(operands[1].rpartition("[")[2].rstrip("]"), 16)
            for word in range({"64": 2, "128": 4}.get(opcode.rpartition(".")[2], 1)):
                pointer, half = divmod(first + 4 * word - FIRST_PARAMETER, 8)
                self.integers[following(operands[0], word)] = (pointer + 1) * SPACING if half == 0 else 0
            return
        x = [self.read(operand) for operand in operands[1:] if not re.fullmatch(r"!?P[T\d]", operand)]
        if opcode.endswith(".X"):
            result = 0
        elif name in ("S2R", "MOV"):
            result = x[0]
        elif name == "IMAD":
            result = x[0] * x[1] + x[2]
        elif name == "IADD3":
            result = sum(x)
        elif opcode == "LEA":
            result = (x[0] << x[2]) + x[1]
        elif opcode == "SHF.R.U32.HI":
            result = x[2] >> x[1]
        elif opcode == "LOP3.LUT":
            rows = [(x[0] >> bit & 1) << 2 | (x[1] >> bit & 1) << 1 | x[2] >> bit & 1 for bit in range(32)]
            result = sum((x[3] >> row & 1) << bit for bit, row in enumerate(rows))
        else:
            raise CannotCheckError(f"the instruction {opcode} is not known here")
        self.integers[operands[0]] = result % (1 << 32)


def multiply(lanes: list[Lane], operands: list[str], layout: Layout) -> None:
    """DMMA.8x8x4. An empty layout is first filled in from where the operands were loaded."""
    d, a, b, c = operands[:4]
    if not layout.a:
        layout.a = [divmod(lane.reals[a][0][0][1], 4) for lane in lanes]
        layout.b = [divmod(lane.reals[b][0][0][1], 8) for lane in lanes]
        layout.c = [[divmod(lane.reals[following(c, 2 * e)][0][0][1], 8) for e in range(2)] for lane in lanes]
    left = {layout.a[lane.index]: lane.reals[a][0][0] for lane in lanes}
    right = {layout.b[lane.index]: lane.reals[b][0][0] for lane in lanes}
    for lane in lanes:
        for e, (row, column) in enumerate(layout.c[lane.index]):
            products: Sum = [(left[row, k], right[k, column]) for k in range(4)]
            lane.reals[following(d, 2 * e)] = lane.reals[following(c, 2 * e)] + products


def run_warp(code: list[Instruction], layout: Layout) -> dict[Element, Sum]:
    """Returns what the kernel stores."""
    lanes = [Lane(index) for index in LANES]
    stored: dict[Element, Sum] = {}
    for opcode, operands in code:
        name = opcode.split(".")[0]
        if name == "EXIT":
            break
        if opcode == "DMMA.8x8x4":
            multiply(lanes, operands, layout)
            continue
        doubles = range(2 if opcode.endswith(".128") else 1)
        for lane in lanes:
            if name in ("LD", "LDG"):
                for i in doubles:
                    lane.reals[following(operands[0], 2 * i)] = [(lane.element(operands[1], i),)]
            elif name in ("ST", "STG"):
                for i in doubles:
                    stored[lane.element(operands[0], i)] = sorted(lane.reals[following(operands[1], 2 * i)])
            elif name != "NOP":
                lane.compute(opcode, operands)
    return stored


def product(rows: int, depth: int) -> dict[Element, Sum]:
    """C + A B, for 8 columns."""
    result: dict[Element, Sum] = {}
    for i in range(rows):
        for j in range(8):
            terms: Sum = [(("a", i * depth + k), ("b", 8 * k + j)) for k in range(depth)]
            result["c", 8 * i + j] = sorted([*terms, (("c", 8 * i + j),)])
    return result


def machine_code(nvcc: str, project: Path, fault: int) -> dict[str, list[Instruction]]:
    from_pip = next(project.glob(".venv/lib/*/site-packages/nvidia/*/bin/nvdisasm"), None)
    disassembler = from_pip or shutil.which("nvdisasm")
    if disassembler is None:
        raise CannotCheckError("nvdisasm is missing: run scripts/make-venv")
    if "sm_100" not in subprocess.check_output([nvcc, "--list-gpu-code"], text=True):
        raise CannotCheckError("this nvcc cannot compile for sm_100")
    with tempfile.TemporaryDirectory() as folder:
        source, cubin = Path(__file__).with_name("products.cu"), Path(folder) / "products.cubin"
        options = ["-std=c++17", "-cubin", "-arch=sm_100", f"-DFAULT={fault}", f"-I{project / 'variants'}"]
        subprocess.run([nvcc, *options, source, "-o", cubin], check=True)
        listing = subprocess.check_output([disassembler, "--print-code", cubin], text=True)
    parts = re.split(r"^\.text\.(\w+):", listing.replace(".reuse", ""), flags=re.MULTILINE)
    return {
        name: [(opcode, rest.split(", ")) for opcode, rest in re.findall(r"\*/\s+([A-Z][\w.]*) ?(.*?) ?;", text)]
        for name, text in zip(parts[1::2], parts[2::2], strict=True)
    }


def copy_steps(code: list[Instruction]) -> list[Instruction]:
    """The copies' widths and cache policies, the ends of their groups, and how many groups each wait leaves pending."""
    steps = [(opcode, operands) for opcode, operands in code if opcode.startswith(("LDGSTS", "LDGDEPBAR", "DEPBAR"))]
    return [(opcode, operands if opcode.startswith("DEPBAR") else []) for opcode, operands in steps]


def verdicts(kernels: dict[str, list[Instruction]]) -> dict[str, bool]:
    layout = Layout()
    if run_warp(kernels["toolkit_m8n8k4"], layout) != product(8, 4):
        raise CannotCheckError("the toolkit's own product was not understood")
    shapes = {f"m{m}n8k{k}": product(m, k) for m, k in ((8, 4), (16, 4), (16, 8), (16, 16))}
    right = {shape: run_warp(kernels[f"our_{shape}"], layout) == wanted for shape, wanted in shapes.items()}
    return right | {"copies": copy_steps(kernels["our_copies"]) == copy_steps(kernels["toolkit_copies"])}


def main() -> int:
    nvcc, project = sys.argv[1], Path(sys.argv[2])
    try:
        sound, faulty = (verdicts(machine_code(nvcc, project, fault)) for fault in (0, 1))
    except CannotCheckError as reason:
        print(f"skipped: {reason}")
        return SKIPPED
    for name, agrees in sound.items():
        print(f"{name}: {'agrees' if agrees else 'DIFFERS'}; a planted fault is {'MISSED' if faulty[name] else 'seen'}")
    return 0 if all(sound.values()) and not any(faulty.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
