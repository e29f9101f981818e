"""Overlaps the stages of offline work."""

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

# With less, a stage stalls whenever the one before it has a slow frame.
_DEPTH = 3


def ahead[T](items: Generator[T]) -> Generator[T]:
    """The same items, made on another thread while the caller uses earlier ones."""
    with closing(items):
        thread = ThreadPoolExecutor(1)
        try:
            pending = deque(thread.submit(next, items, None) for _ in range(_DEPTH))
            while (item := pending.popleft().result()) is not None:
                pending.append(thread.submit(next, items, None))
                yield item
        finally:
            thread.shutdown(cancel_futures=True)


def side_by_side[T, R](step: Callable[[T], R], items: Generator[T], threads: int) -> Generator[R]:
    """Like `each`, with the step taken for several items at once."""
    with closing(items):
        pool = ThreadPoolExecutor(threads)
        try:
            yield from each(Future.result, ahead(each(lambda item: pool.submit(step, item), items)))
        finally:
            pool.shutdown(cancel_futures=True)


def each[T, R](step: Callable[[T], R], items: Generator[T]) -> Generator[R]:
    """Like `map`, and closing it closes `items`."""
    with closing(items):
        yield from map(step, items)
