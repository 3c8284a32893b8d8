"""Writing files safely."""

import os
from pathlib import Path


def replace_file(path: Path, content: bytes) -> None:
    """Whenever the power fails, the file holds either the old content or the new."""
    draft = path.with_name(f".{path.name}.draft")
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
