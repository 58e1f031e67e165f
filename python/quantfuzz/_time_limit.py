"""Stops a call that runs too long in this process."""

import signal
import threading
import time
from collections.abc import Callable
from typing import NoReturn, TypeVar

_Result = TypeVar("_Result")


class TimedOut(BaseException):
    """Not an Exception, so that a kernel's own `except Exception` lets it through."""


def _raise_timed_out(*_: object) -> NoReturn:
    raise TimedOut


def _under_alarm(call: Callable[[], _Result], seconds: float) -> _Result:
    start = time.monotonic()
    handler = signal.signal(signal.SIGALRM, _raise_timed_out)
    # The caller may have an alarm of its own, as pytest-timeout does.
    delay, interval = signal.getitimer(signal.ITIMER_REAL)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds)
            return call()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    finally:
        signal.signal(signal.SIGALRM, handler)
        if delay:
            signal.setitimer(signal.ITIMER_REAL, max(delay - (time.monotonic() - start), 1e-6), interval)


def call_within(call: Callable[[], _Result], seconds: float) -> _Result:
    """Raises TimedOut. Compiled code, and a call off the main thread, can be stopped only once it returns."""
    start = time.monotonic()
    result = _under_alarm(call, seconds) if threading.current_thread() is threading.main_thread() else call()
    if time.monotonic() - start > seconds:
        raise TimedOut
    return result
