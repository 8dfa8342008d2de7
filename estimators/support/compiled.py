"""How inner loops are compiled, and kept on disk.

numba keys its cache on a function's own file alone, although the machine code also holds every function that it calls
and every constant that it reads. Here those are part of the key, so a change in another file is never missed.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])
_FAST: dict[str, Any] = {"fastmath": {"contract", "reassoc", "arcp"}, "nogil": True, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """It frees the interpreter's lock, and may reorder arithmetic. NaN is still honoured."""
    return _cached(function, **_FAST)


def inlined(function: Function) -> Function:
    """A kernel that others call in their innermost loops, where a call would cost more than its work."""
    return _cached(function, **_FAST, forceinline=True)


def exact_kernel(function: Function) -> Function:
    """Its arithmetic is done as written, so that a simulation's seed gives the same run on every processor."""
    return _cached(function)


def _cached(function: Function, **options: Any) -> Function:
    compiled: Any = numba.njit(**options)(function)
    compiled._cache = _DependencyCache(function)  # type: ignore[no-untyped-call]
    return cast(Function, compiled)


class _DependencyCache(FunctionCache):
    """numba has no public way to add to the key."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        digest = hashlib.sha256("\n".join(_dependencies(self._py_func, set())).encode())
        return *super()._index_key(sig, codegen), digest.hexdigest()  # type: ignore[no-untyped-call]


def _dependencies(function: Any, seen: set[Any]) -> Iterator[str]:
    """The source of the function and of those that it calls, and the value of each constant that they read."""
    seen.add(function)
    yield inspect.getsource(function)
    for name, value in sorted(inspect.getclosurevars(function).globals.items()):
        if is_jitted(value):
            if value.py_func not in seen:
                yield from _dependencies(value.py_func, seen)
        elif isinstance(value, int | float | str | tuple | np.ndarray):
            yield f"{name} = {value.tolist() if isinstance(value, np.ndarray) else value!r}"
