"""Names for the arrays that pass between layers. Pydantic can save and restore a dataclass that holds them."""

import base64
import io
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray


def _encode(array: NDArray[Any]) -> str:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return base64.b64encode(buffer.getvalue()).decode()


def _decode(saved: str | NDArray[Any]) -> Any:
    return np.load(io.BytesIO(base64.b64decode(saved)), allow_pickle=False) if isinstance(saved, str) else saved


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
