"""Ctrl-C and SIGTERM end a command at once, unless it is too late to take its work back.

An exception raised at any point of any library may be swallowed or turned into a crash. Simply
ending is safe: the warehouse is made to survive a kill, and the next command records the run as
interrupted.
"""

import os
import signal

from pipeline import leftovers

STOPPED = 130
_SHOW_CURSOR = b"\x1b[?25h\n"

_is_committing = False


def stop_on_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)


def finish_regardless() -> None:
    """From here on the work is committed, and the exit code must say so."""
    global _is_committing
    _is_committing = True


def _stop(*_: object) -> None:
    if not _is_committing:
        leftovers.remove_all()
        if os.isatty(2):  # A progress bar may have hidden it.
            os.write(2, _SHOW_CURSOR)
        os._exit(STOPPED)
