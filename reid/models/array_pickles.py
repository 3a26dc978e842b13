"""Reads a pickle of NumPy arrays in plain containers, as Detectron2's zoo has them, and runs no code.

Not even NumPy is handed to the unpickler: a crafted array of objects can point anywhere in memory.
"""

import pickle
from collections import OrderedDict
from typing import Any, BinaryIO

import numpy as np

NUMBERS = {"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "b1"}


class _Type:
    def __init__(self, code: str, *_: object) -> None:
        self.code, self.byte_order = code, "="

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.byte_order = state[1]


class _Array:
    def __init__(self, *arguments: Any) -> None:
        # Protocol 5 gives the contents at once. The others set them afterwards.
        self.parts = arguments

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, kind, is_fortran, data = state
        self.parts = data, kind, shape, "F" if is_fortran else "C"

    def filled(self) -> np.ndarray:
        data, kind, shape, order = self.parts
        if kind.code not in NUMBERS or kind.byte_order not in ("<", ">", "=", "|"):
            raise pickle.UnpicklingError("An array holds something other than numbers.")
        content = _bytes(data) if isinstance(data, str) else data
        array = np.frombuffer(content, kind.byte_order + kind.code).reshape(shape, order=order)
        return array.astype(kind.code, order="C")


def _bytes(text: str, *_: object) -> bytes:
    return text.encode("latin1")


_ADMITTED: dict[tuple[str, str], Any] = {
    ("collections", "OrderedDict"): OrderedDict,
    ("_codecs", "encode"): _bytes,
    ("numpy", "dtype"): _Type,
    ("numpy", "ndarray"): _Array,
    ("numpy.core.multiarray", "_reconstruct"): _Array,
    ("numpy.core.numeric", "_frombuffer"): _Array,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if admitted := _ADMITTED.get((module.replace("numpy._core", "numpy.core"), name)):
            # A wrapper, because a pickle can set attributes on whatever it is given.
            return lambda *arguments: admitted(*arguments)
        raise pickle.UnpicklingError(f"{module}.{name} is not admitted.")


def read_arrays(file: BinaryIO, key: str) -> dict[str, np.ndarray]:
    """The arrays by name under `key`, or at the top where there is no such key."""
    content = _Unpickler(file, encoding="latin1").load()
    return {str(name): _Array.filled(array) for name, array in content.get(key, content).items()}
