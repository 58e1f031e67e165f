"""Hands over to the `quantfuzz` program, which a wheel carries."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    program = Path(__file__).with_name("bin") / "quantfuzz"
    if not program.exists():
        print("quantfuzz: only an installed wheel has the program; use build/bin/quantfuzz", file=sys.stderr)
        sys.exit(2)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    os.execv(program, [str(program), *sys.argv[1:]])


if __name__ == "__main__":
    main()
