"""Numba's cache of compiled code, made quick to load, and so that its files can only ever cost time.

Numba trusts them: it fails on one that is cut short, and runs one that is garbled. Here what can't be read back just as
it was written is compiled again and replaced, and what can't be written is done without.

Numba also loads a kernel as if it were about to compile more, which takes ten times as long as it need. Here that
work waits until something is compiled. This leans on numba's insides, so pyproject.toml holds it to one version.
"""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple

from llvmlite import binding as llvm
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile, NullCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps


class _KernelCode(NamedTuple):
    """What numba keeps of a compiled function, in its order."""

    library: tuple[str, str, tuple[bytes, bytes]]  # its name, "object", and its machine code and LLVM bitcode
    description: Any
    environment: Any
    signature: Any
    is_object_mode: bool
    lifted_loops: Any
    annotated_source: str
    run_on_loading: Any
    environments_of_callees: tuple[Any, ...]


class _QuickLoading(CompileResultCacheImpl):  # type: ignore[misc]
    def reduce(self, compiled: Any) -> _KernelCode:
        """An environment imports its function's module when it is loaded, and numba's `np.sum` would import scipy.

        Compiled code uses a callee's environment only to print, which numba's own functions don't.
        """
        code = _KernelCode(*super().reduce(compiled))
        ours = [each for each in code.environments_of_callees if not each.globals["__name__"].startswith("numba.")]
        return code._replace(environments_of_callees=tuple(ours))

    def rebuild(self, target_context: Any, code: _KernelCode) -> Any:
        """The bitcode is slow to parse, and is needed only to compile a kernel that calls this one.

        Until then numba only looks in it for the entry point's name, so it is given an outline with nothing else.
        """
        name, kind, (machine_code, bitcode) = code.library
        outline = llvm.parse_assembly(f'define void @"{code.description.llvm_cpython_wrapper_name}"() {{ ret void }}')
        outlined = code._replace(library=(name, kind, (machine_code, outline.as_bitcode())))
        compiled = super().rebuild(target_context, outlined)
        compiled.library._get_module_for_linking = cache(partial(llvm.parse_bitcode, bitcode))
        return compiled


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Raises RuntimeError if there is no folder that can be written."""

    _impl_class = _QuickLoading

    def __init__(self, function: Callable[..., Any], on_miss: Callable[[], None]) -> None:
        super().__init__(function)
        self._on_miss = on_miss
        self._cache_file = _CheckedFiles(
            self.cache_path, self._impl.filename_base, self._impl.locator.get_source_stamp()
        )

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """Compiled code needs numba's memory manager, but not the rest of what it imports to compile."""
        rtsys.initialize(target_context)
        compiled = self._load_overload(signature, target_context)
        if compiled is None:
            self._on_miss()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # such as a full disk
            super().save_overload(signature, compiled)


class NoCache(NullCache):  # type: ignore[misc]
    """Each run compiles for itself."""

    def __init__(self, on_miss: Callable[[], None]) -> None:
        self._on_miss = on_miss

    def load_overload(self, signature: Any, target_context: Any) -> None:
        self._on_miss()


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """One kernel's index, and a file of code for each `key`: its argument types and the processor.

    Each file holds its own key and a checksum, since an index that was begun afresh gives out old files' names again.
    """

    def save(self, key: Any, code: Any) -> None:
        packed = dumps((key, code))
        super().save(key, (zlib.crc32(packed), packed))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # a damaged pickle can raise anything
            checksum, packed = super().load(key)
            if zlib.crc32(packed) == checksum:
                saved_key, code = pickle.loads(packed)
                return code if saved_key == key else None
        return None

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}
