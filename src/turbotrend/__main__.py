"""The `turbotrend` process."""

import atexit
import os
import sys


def run() -> None:
    """The command, with a quick end if all went well.

    Python would take every result and every module apart, which takes as long as reading a hundred logs. By then
    each file is closed, each thread has ended, and what libraries do at exit has been done.
    """
    success: list[SystemExit] = []  # which keeps the command's results from being freed, too

    @atexit.register  # before any library is imported, so that it is the last to run
    def leave_at_once() -> None:
        if success:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(0)

    from turbotrend.app.cli import main

    try:
        main()
    except SystemExit as ending:
        if not ending.code:
            success.append(ending)
        raise


if __name__ == "__main__":
    run()
