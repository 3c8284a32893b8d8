"""Names for the arrays that pass between layers. Pydantic can save and restore a dataclass that holds them."""

import binascii
import io
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

_HEADER_AT = 10  # bytes into an .npy file of version 1.0; the two before it hold the header's length


def _encode(array: NDArray[Any]) -> str:
    header = _header(array.dtype, array.shape, array.flags.f_contiguous and not array.flags.c_contiguous)
    return binascii.b2a_base64(header + array.tobytes("A"), newline=False).decode()


def _decode(saved: str | NDArray[Any]) -> Any:
    if not isinstance(saved, str):
        return saved
    content = binascii.a2b_base64(saved)
    values_at = _HEADER_AT + int.from_bytes(content[_HEADER_AT - 2 : _HEADER_AT], "little")
    shape, by_column, dtype = _layout(content[:values_at])
    return np.frombuffer(content, dtype, offset=values_at).reshape(shape, order="F" if by_column else "C").copy("K")


# A monitor has some 150 arrays, of a few shapes. np.save and np.load would spend most of their time on the headers.


@lru_cache(maxsize=1024)
def _header(dtype: np.dtype[Any], shape: tuple[int, ...], by_column: bool) -> bytes:
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": npy.dtype_to_descr(dtype), "fortran_order": by_column, "shape": shape})
    return header.getvalue()


@lru_cache(maxsize=1024)
def _layout(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    content = io.BytesIO(header)
    npy.read_magic(content)
    return npy.read_array_header_1_0(content)


class _SavedAsNpy:
    """In JSON an array is its .npy file in base64, which keeps its shape, its type and every bit."""

    @staticmethod
    def __get_pydantic_core_schema__(source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        as_text = core_schema.plain_serializer_function_ser_schema(_encode, when_used="json")
        return core_schema.no_info_plain_validator_function(_decode, serialization=as_text)


Floats = Annotated[NDArray[np.float64], _SavedAsNpy]
Singles = Annotated[NDArray[np.float32], _SavedAsNpy]
Ints = Annotated[NDArray[np.int64], _SavedAsNpy]
Bools = Annotated[NDArray[np.bool_], _SavedAsNpy]
Records = Annotated[NDArray[Any], _SavedAsNpy]  # with named fields
