"""A queue of one."""

import threading
from collections.abc import Callable


class Slot[T]:
    """`put` never waits: a new item replaces one not yet taken, and the drop is counted.

    Any thread may call. `on_filled` runs on the putting thread when an empty slot is filled.
    """

    def __init__(self, on_filled: Callable[[], None] = lambda: None) -> None:
        self.drops = 0
        self._on_filled = on_filled
        self._item: T | None = None
        self._closed = False
        self._changed = threading.Condition()

    def put(self, item: T) -> None:
        with self._changed:
            replaced, self._item = self._item is not None, item
            self.drops += replaced
            self._changed.notify()
        if not replaced:
            self._on_filled()

    @property
    def empty(self) -> bool:
        return self._item is None

    def take(self) -> T | None:
        with self._changed:
            item, self._item = self._item, None
            return item

    def wait(self) -> T | None:
        """The next item, or None once the slot is closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._item is not None or self._closed)
            return None if self._closed else self.take()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
