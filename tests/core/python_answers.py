"""Prints seeded random expressions with Python's own answers: expression, type and value, separated by tabs."""

import ast
import math
import random
import sys
import warnings
from typing import Any

SCOPE = {"a": 7, "b": -3, "zero": 0, "x": 2.5, "yes": True, "word": "f32"}
FUNCTIONS = {name: getattr(math, name) for name in ["ceil", "floor", "gcd", "log2", "prod", "sqrt"]}
LEAVES = ["a", "b", "zero", "x", "yes", "0", "1", "2", "3", "8", "32", "1000", "0x1F", "1_024", str(2**62)]
LEAVES += ["0.1", "2.0", ".5", "1e3", "1e-2", "True", "False"]
OPERATORS = ["+", "-", "*", "/", "//", "%"] * 2 + ["&", "|", "^", "==", "!=", "<", "<=", ">", ">=", "and", "or"]
NUMBERS = [
    *["{n} {op} {n}", "{n} {op} {n} {op} {n}", "({n} {op} {n})"] * 4,
    *["-{n}", "+{n}", "~{n}", "(not {n})", "not {n}", "{n} if {n} else {n}", "({n} if {n} else {n})"],
    *["({n} ** {small})", "(-{small} ** {small} ** 2)", "(({n}) << {small})", "({n} >> {small})", "pow({n}, {small})"],
    *[name + "({n})" for name in ["abs", "int", "float", "bool", "round", "floor", "ceil", "sqrt", "log2"]],
    *["min({n}, {n})", "max({n}, {n}, {n})", "gcd({n}, {n})", "{n} in {list}", "{n} not in ({n}, {n})"],
    *["min({list})", "max({list})", "len({list})", "any({list})", "({list})[{small}]", "({list} < {list})"],
    *["sum(int(k) for k in {list})", "all(k > {n} for k in {list})", "prod(range(1, {small}))"],
    *["(word == 'f32')", "(word < 'f64')", "('3' in word)", "(word != {n})", "(word > {n})", "len(word * {small})"],
]
LISTS = [
    *["[]", "[{n}, {n},]", "list(range({small}))", "list(range({small}, {small}, {small}))", "({list} + {list})"],
    *["([{n}] * {small})", "[k * {n} for k in {list} if k != {n}]", "[a - k for a in {list} for k in [a, {n}]]"],
]


class Generator(dict[str, str]):
    """Fills each field of a template with a fresh random part."""

    def __init__(self, rng: random.Random, depth: int) -> None:
        self.rng = rng
        self.depth = depth

    def __missing__(self, field: str) -> str:
        if field == "op":
            return self.rng.choice(OPERATORS)
        if field == "small":
            return str(self.rng.randint(-2, 6))
        if field == "n" and self.rng.randint(0, 3) >= self.depth:
            return self.rng.choice(LEAVES)
        return self.rng.choice(LISTS if field == "list" else NUMBERS).format_map(Generator(self.rng, self.depth - 1))


def checked(value: Any) -> Any:
    if isinstance(value, complex) or (isinstance(value, int) and not -(2**63) <= value < 2**63):
        raise OverflowError
    return value


class CheckEveryResult(ast.NodeTransformer):
    """Adds the two ways in which warpfit differs: integers have 64 bits, and there are no complex numbers."""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        node = super().generic_visit(node)
        if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Call):
            return ast.Call(ast.Name("checked", ast.Load()), [node], [])
        return node

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        """A generator is evaluated whole, as a list is."""
        return self.generic_visit(ast.ListComp(node.elt, node.generators))


def answer(text: str) -> str:
    try:
        tree = ast.fix_missing_locations(CheckEveryResult().visit(ast.parse(text, mode="eval")))
        value = eval(compile(tree, "", "eval"), {**SCOPE, **FUNCTIONS, "checked": checked})
    except (ArithmeticError, IndexError, SyntaxError, TypeError, ValueError):
        return "error\t"
    return f"{type(value).__name__}\t{value!r}"


def main() -> None:
    warnings.simplefilter("ignore")
    rng = random.Random(1)
    for _ in range(int(sys.argv[1])):
        text = Generator(rng, 4)["n"]
        print(f"{text}\t{answer(text)}")


if __name__ == "__main__":
    main()
