"""A kernel's arguments, from Python values to a problem file's `args` and `[buffers]`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict

import numpy
from numpy.typing import NDArray

from warpfit._command import InputError


class Declared(TypedDict):
    """One argument, as `warpfit signature` prints it."""

    name: str
    type: str
    pointer: bool
    read_only: bool


def on_host(value: Any) -> NDArray[Any]:
    """CuPy's and PyOpenCL's arrays refuse to be converted silently, and have get() for it."""
    return numpy.asarray(value.get() if hasattr(value, "get") else value)


def number_type(dtype: numpy.dtype[Any]) -> str | None:
    """None for complex numbers and structs, which only the source can name."""
    if dtype.kind == "b":
        return "bool"
    return f"{dtype.kind}{8 * dtype.itemsize}" if dtype.kind in "iuf" else None


def number_text(number: Any, size: Mapping[str, Any]) -> str:
    """A number that is one of the sizes goes by its name, so that tuning another size leaves the problem as it was."""
    if type(number) is not int:
        return repr(number)
    return next((name for name, value in size.items() if value == number), repr(number))


@dataclass
class Arguments:
    args: list[Any] = field(default_factory=list)
    buffers: dict[str, dict[str, str]] = field(default_factory=dict)


def save_arguments(
    values: Sequence[Any], signature: Sequence[Declared], size: Mapping[str, Any], folder: Path
) -> Arguments:
    """Writes each array to a file of its own for this size. The caller's arrays are only read."""
    if len(values) != len(signature):
        names = ", ".join(declared["name"] for declared in signature)
        raise InputError(f"the kernel takes {len(signature)} arguments ({names}), and args has {len(values)}")
    arguments = Arguments()
    buffer_names: dict[int, str] = {}
    for position, (value, declared) in enumerate(zip(values, signature, strict=True), start=1):
        if value is None or isinstance(value, str | dict):
            arguments.args.append("null" if value is None else value)
        elif declared["pointer"]:
            # An array that is passed twice is one buffer, as it would be in the caller's own launch.
            name = buffer_names.setdefault(id(value), declared["name"] or f"argument{position}")
            if name not in arguments.buffers:
                arguments.buffers[name] = save_array(name, on_host(value), declared, size, folder)
            if not declared["read_only"]:
                arguments.buffers[name]["role"] = "inout"
            arguments.args.append(name)
        else:
            arguments.args.append(by_value(value, declared, size))
    return arguments


def save_array(
    name: str, array: NDArray[Any], declared: Declared, size: Mapping[str, Any], folder: Path
) -> dict[str, str]:
    if array.ndim == 0 or array.dtype.hasobject:
        raise InputError(f"{declared['name']} is a pointer, so it takes an array of numbers or of structs")
    pattern = "_".join([name, *(f"{{{key}}}" for key in size)]) + ".npy"
    # The kernel sees memory, so a Fortran array keeps its order.
    elements = array.ravel(order="A").astype(array.dtype.newbyteorder("<"), copy=False)
    numpy.save(folder / pattern.format(**size), elements)
    return {"type": number_type(array.dtype) or declared["type"], "file": pattern}


def by_value(value: Any, declared: Declared, size: Mapping[str, Any]) -> Any:
    """A NumPy number keeps its own type, so that one which the kernel does not take is refused. Python's take any."""
    number = on_host(value)
    if number.ndim > 0:
        raise InputError(f"{declared['name']} is not a pointer, so it takes a number and not an array")
    if number.dtype.kind == "c":
        return {"x": repr(float(number.real)), "y": repr(float(number.imag))}
    if number.dtype.names:
        return {name: number_text(number[name].item(), size) for name in number.dtype.names}
    has_own_type = isinstance(value, numpy.generic | numpy.ndarray)
    return f"{number_type(number.dtype) if has_own_type else declared['type']}({number_text(number.item(), size)})"
