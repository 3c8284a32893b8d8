"""Loading a file in a process of its own, where the library that reads it could end ours."""

import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import TypeVar

from turbotrend.ingest import limits

T = TypeVar("T")

_PROGRAM = """
import pickle, sys
from {module} import {function} as load
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_DATA, ({memory}, {memory}))
pickle.dump(load(sys.stdin.buffer.read()), sys.stdout.buffer)
"""


def load_in_subprocess(load: Callable[[bytes], T], data: bytes) -> T | None:
    """What a module's function makes of the data, or None if it fails in any way."""
    program = _PROGRAM.format(module=load.__module__, function=load.__name__, memory=limits.LOADING_MEMORY)
    run = subprocess.run([sys.executable, "-P", "-c", program], input=data, capture_output=True, check=False)
    loaded: T | None = None if run.returncode else pickle.loads(run.stdout)
    return loaded
