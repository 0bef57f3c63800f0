"""Writing a file so that it holds either its old contents or all of the new."""

from __future__ import annotations

import os
import signal
import sys

from midend.support.errors import MidendError


def write_bytes(path: str, data: bytes) -> None:
    """Write a file, or for `-` standard output."""
    try:
        if path == "-":
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        elif os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as device:
                device.write(data)
        else:
            _replace(os.path.realpath(path), data)
    except BrokenPipeError:
        raise
    except OSError as error:
        name = "<stdout>" if path == "-" else path
        raise MidendError(f"{name}: error: could not write output: {error.strerror}") from None


def _replace(path: str, data: bytes) -> None:
    temporary = f"{path}.{os.getpid()}.tmp"
    # Ctrl-C waits until the temporary file is gone.
    held = (
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
        if os.name == "posix"
        else None
    )
    try:
        with open(temporary, "wb") as file:
            file.write(data)
        if os.path.exists(path):
            os.chmod(temporary, os.stat(path).st_mode)
        os.replace(temporary, path)
    finally:
        if os.path.exists(temporary):
            os.remove(temporary)
        if held is not None:
            signal.pthread_sigmask(signal.SIG_SETMASK, held)
