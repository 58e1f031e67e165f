"""Runs an adaptor in a new interpreter, since a forked process cannot use its parent's CUDA context.

The engine's forked worker starts that interpreter and passes each call on to it. So the engine restarts it,
times it and sees it crash in the same way as any other worker.
"""

import ctypes
import importlib
import os
import pickle
import signal
import subprocess
import sys
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

_PR_SET_PDEATHSIG = 1
_START = "import sys; sys.path[:] = sys.argv[2:]; from quantfuzz._spawn import serve; serve(int(sys.argv[1]))"


class Spawned:
    def __init__(self, adaptor: object) -> None:
        try:
            self._pickled: bytes = importlib.import_module("cloudpickle").dumps(adaptor)
        except (pickle.PicklingError, TypeError) as error:
            raise TypeError(f"the kernel cannot be sent to a spawned worker: {error}") from error

    def start(self) -> str:
        """Returns why the interpreter could not load the kernel, or nothing."""
        self._connection, theirs = Pipe()
        command = [sys.executable, "-c", _START, str(theirs.fileno()), *sys.path]
        self._process = subprocess.Popen(command, pass_fds=[theirs.fileno()])
        theirs.close()
        return str(self._exchange(self._pickled))

    def call(self, *arguments: Any) -> Any:
        reply, is_usable = self._exchange(arguments)
        if not is_usable:
            self._process.kill()
            self._process.wait()
            self.start()
        return reply

    def _exchange(self, message: object) -> Any:
        try:
            self._connection.send(message)
            return self._connection.recv()
        except (EOFError, OSError):
            # The engine watches this process, so it must end as the interpreter did.
            if (status := self._process.wait()) < 0:
                signal.raise_signal(-status)
            os._exit(status)


def serve(descriptor: int) -> None:
    # A kernel that hangs never sees its connection close.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    connection = Connection(descriptor)
    try:
        adaptor = pickle.loads(connection.recv())
        problem = "" if adaptor.library.is_usable() else f"the device {adaptor.library.device} is not usable"
    except Exception as error:
        problem = f"a spawned worker could not load the kernel: {error!r}"
    connection.send(problem)
    while not problem:
        try:
            reply = adaptor(*connection.recv())
        except EOFError:
            return
        connection.send((reply, not adaptor.spoiled_device))
