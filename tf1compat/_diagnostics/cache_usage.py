"""How much memory the cache holds, over all pipelines of this process."""

from __future__ import annotations

import collections
import dataclasses
import threading


@dataclasses.dataclass
class Usage:
    """What the cache has done in this process.

    Attributes:
        held: The bytes that it holds now.
        most_held: The most that it has held at once.
        entries: How many results it has stored.
        is_full: Whether it has had to turn a result away.
    """

    held: int = 0
    most_held: int = 0
    entries: int = 0
    is_full: bool = False


_usage = Usage()
# Guards `_usage`. No other lock is taken while it is held.
_lock = threading.Lock()
# The garbage collector may call `release` in a thread that holds the lock, so it takes none.
_released: collections.deque[int] = collections.deque()


def reserve(size: int, limit: int) -> bool:
    """Counts an entry of `size` bytes as held, unless the total would then exceed `limit`."""
    with _lock:
        _settle()
        if _usage.held + size > limit:
            _usage.is_full = True
            return False
        _usage.held += size
        _usage.most_held = max(_usage.most_held, _usage.held)
        _usage.entries += 1
        return True


def release(size: int) -> None:
    """Notes that an entry has been freed."""
    _released.append(size)


def current() -> Usage:
    """The figures so far."""
    with _lock:
        _settle()
        return dataclasses.replace(_usage)


def _settle() -> None:
    while _released:
        _usage.held -= _released.popleft()
