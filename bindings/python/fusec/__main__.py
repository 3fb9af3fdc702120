"""The `fusec` command, which is the native program that lies in this package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    command = str(Path(__file__).with_name("fusec"))
    os.execv(command, [command, *sys.argv[1:]])


if __name__ == "__main__":
    main()
