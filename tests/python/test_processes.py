"""Isolation and Ctrl-C."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time

import pytest
from test_check import check, correct, keys


def breaking(how):
    def kernel(x, scale):
        if x.size > 33:
            how()
        return correct(x, scale)

    return kernel


@pytest.mark.parametrize(
    ("how", "key"),
    [
        (lambda: ctypes.string_at(8), "quantize/crash"),
        (lambda: os._exit(0), "quantize/crash"),
        (lambda: time.sleep(600), "quantize/hang"),
    ],
)
def test_an_isolated_kernel_may_crash_or_hang(how, key):
    # Nearly every case crashes or hangs, so a tiny time limit ends the run soon after the first is shrunk.
    report = check(
        breaking(how),
        isolate=True,
        timeout=1,
        seconds=0.01,
        only="x=fp32 scale=fp32 y_dtype=int8 granularity=tensor rank=1 min_elements=34 max_elements=40",
    )
    assert keys(report) == [key]
    assert report.findings[0].call["x"].size == 34


def test_isolation_changes_no_verdict_and_keeps_the_kernel_out_of_this_process():
    calls = []
    done = threading.Event()

    def busy():  # Keeps another thread holding the GIL at the moment of most forks.
        while not done.wait(0.001):
            sum(range(1000))

    def kernel(x, scale):
        calls.append(x)
        return correct(x, scale) + 1

    thread = threading.Thread(target=busy)
    thread.start()
    try:
        report = check(kernel, isolate=True)
    finally:
        done.set()
        thread.join()
    assert keys(report) == ["quantize/value"]
    assert not calls


def test_the_test_runners_own_exceptions_pass_through():
    with pytest.raises(pytest.skip.Exception):
        check(lambda x, scale: pytest.skip("no GPU"))


SCRIPT = """
import sys, time, numpy as np, quantfuzz
def kernel(x, scale, **attrs):
    print("running", file=sys.stderr, flush=True)
    time.sleep({sleep})
    raise quantfuzz.Unsupported
try:
    quantfuzz.check("quantize", kernel, seconds=600, timeout=600, isolate={isolate})
except KeyboardInterrupt:
    sys.exit(42)
"""


@pytest.mark.parametrize("isolate", [False, True])
@pytest.mark.parametrize("sleep", [0, 600])
def test_ctrl_c_raises_keyboard_interrupt(isolate, sleep):
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + SCRIPT.format(
        isolate=isolate, sleep=sleep
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], stderr=subprocess.PIPE, start_new_session=True
    ) as process:
        try:
            assert process.stderr.readline() == b"running\n"
            os.killpg(process.pid, signal.SIGINT)
            process.communicate(timeout=120)
        finally:
            process.kill()
    assert process.returncode == 42
