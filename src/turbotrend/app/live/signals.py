"""Being told to stop."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

if sys.platform == "win32":
    _STOP = signal.SIGBREAK  # Ctrl-Break. No other process can send SIGTERM there
else:
    _STOP = signal.SIGTERM


@contextmanager
def stopping_as_by_ctrl_c() -> Iterator[None]:
    """So that what is open is closed. Only the main thread gets signals."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(_STOP, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(_STOP, before)
