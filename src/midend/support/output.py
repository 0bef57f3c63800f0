"""Writing a file so that a failure leaves its old contents whole.

Like `opt`, it follows links, obeys the file's permissions and not its folder's, and keeps its owner, mode and other
names. Where a new file can have all of those, one takes its place in a single step; else it is written in place.
"""

from __future__ import annotations

import contextlib
import os
import re
import signal
import stat
import sys
from collections.abc import Iterator

from midend.support.errors import MidendError

_STREAMS = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}


def write_bytes(path: str, data: bytes) -> None:
    """Write a file, or for `-` standard output."""
    try:
        stream = _stream_named(path)
        if stream == 1:
            sys.stdout.flush()
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        elif stream is not None:
            _write_all(stream, data)
        else:
            _write_file(path, data)
    except BrokenPipeError:
        raise
    except OSError as error:
        name = "<stdout>" if path == "-" else path
        raise MidendError(f"{name}: error: could not write output: {error.strerror}") from None


def _stream_named(path: str) -> int | None:
    """The open descriptor that a path stands for. Others may write to it before and after us."""
    numbered = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,9})", path) if "/fd/" in path else None
    return int(numbered[1]) if numbered else _STREAMS.get(path)


def _write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def _write_file(path: str, data: bytes) -> None:
    try:
        descriptor = os.open(path, os.O_WRONLY | getattr(os, "O_BINARY", 0))
    except FileNotFoundError:
        if not os.path.basename(path):
            raise
        with _uninterrupted():
            _replace(os.path.realpath(path), data, None)
        return
    try:
        old = os.fstat(descriptor)
        if not stat.S_ISREG(old.st_mode):
            _write_all(descriptor, data)
            return
        with _uninterrupted():
            if not (_is_replaceable(path, old) and _replace(path, data, old)):
                _overwrite(path, descriptor, data, old.st_size)
    finally:
        os.close(descriptor)


def _is_replaceable(path: str, old: os.stat_result) -> bool:
    # A symbolic link may lead through a descriptor, whose holder would be left with the old file.
    if os.name != "posix" or old.st_nlink != 1 or os.path.islink(path):
        return False
    with contextlib.suppress(AttributeError, OSError):
        return all(name == "security.selinux" for name in os.listxattr(path))
    return True


def _replace(path: str, data: bytes, old: os.stat_result | None) -> bool:
    """False if the system does not let a new file stand in for the old one."""
    temporary = os.path.join(os.path.dirname(path), f".midend-{os.urandom(6).hex()}.tmp")
    mode = 0o666 if old is None else 0o600
    try:
        file = open(temporary, "xb", 0, opener=lambda name, flags: os.open(name, flags, mode))
    except OSError:
        if old is None:
            raise
        return False
    try:
        with file:
            if old is not None and not _takes_rights(file.fileno(), temporary, old):
                return False
            _write_all(file.fileno(), data)
        try:
            os.replace(temporary, path)
        except OSError:
            if old is None:
                raise
            return False  # It is a mount point, as a file that a container is lent.
        return True
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(temporary)


def _takes_rights(descriptor: int, path: str, old: os.stat_result) -> bool:
    """Give a new file the owner and mode of the old. False if it cannot have them, or its folder lent it more."""
    try:
        os.fchown(descriptor, old.st_uid, old.st_gid)
        os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
    except OSError:
        return False
    return _is_replaceable(path, os.fstat(descriptor))


def _overwrite(path: str, descriptor: int, data: bytes, old_size: int) -> None:
    covered = b""
    with contextlib.suppress(PermissionError), open(path, "rb") as file:
        covered = file.read(len(data))
    try:
        # The part that needs new space goes first, so a full disk shows before any old byte is touched.
        os.lseek(descriptor, old_size, os.SEEK_SET)
        _write_all(descriptor, data[old_size:])
        os.lseek(descriptor, 0, os.SEEK_SET)
        _write_all(descriptor, data[:old_size])
    except OSError:
        with contextlib.suppress(OSError):
            os.ftruncate(descriptor, old_size)
            os.lseek(descriptor, 0, os.SEEK_SET)
            _write_all(descriptor, covered)
        raise
    os.ftruncate(descriptor, len(data))


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C waits until the file is whole, and the temporary one is gone."""
    if os.name != "posix":
        yield
        return
    held = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, held)
