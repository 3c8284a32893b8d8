"""Numba's cache of compiled code, made so that its files can only ever cost time.

Numba trusts them: it fails on one that is cut short, and runs one that is garbled. Here what can't be read back just as
it was written is compiled again and replaced, and what can't be written is done without.
"""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.serialize import dumps


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Raises RuntimeError if there is no folder that can be written."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(
            self.cache_path, self._impl.filename_base, self._impl.locator.get_source_stamp()
        )

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # such as a full disk
            super().save_overload(signature, compiled)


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
