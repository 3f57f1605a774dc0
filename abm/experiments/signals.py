"""What breaks into a run: Ctrl-C, the signals that stand in for it, and chores that cannot wait for its end."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

BEAT = 0.25  # seconds


@contextlib.contextmanager
def on_interrupt(handler: Callable[[int, Any], Any] | signal.Handlers) -> Iterator[None]:
    """A batch system sends SIGTERM, and a closed terminal SIGHUP, which Windows lacks and `nohup` ignores."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    in_main = threading.current_thread() is threading.main_thread()  # no other thread may handle signals
    before = {number: signal.signal(number, handler) for number in numbers if in_main}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """An interrupt waits until the end of the block."""
    caught = []
    with on_interrupt(lambda number, _: caught.append(number)):
        yield
    if caught:
        raise KeyboardInterrupt


@contextlib.contextmanager
def regularly(chore: Callable[[], None]) -> Iterator[None]:
    """Do the chore in another thread at each beat, and once more when the block ends, however it ends."""
    ended, failures = threading.Event(), []

    def repeat() -> None:
        try:
            while not ended.wait(BEAT):
                chore()
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        with uninterrupted():
            ended.set()
            thread.join()
            if failures:
                raise failures[0]
            chore()
