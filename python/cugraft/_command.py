"""The `cugraft` command, which the wheel brings."""

import signal
import sys
from pathlib import Path

from . import _native


def main() -> int:
    """Runs the command with the process's arguments, and returns its status."""
    # The command has its own way with Ctrl-C. Python's handler would not run until it had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The command runs the interpreter's own file, which knows of no virtual environment. `-I` keeps the working
    # folder off its path.
    path = [str(Path(__file__).parent.parent), *sys.path]
    again = f"import sys; sys.path[:0] = {path!a}; from cugraft._command import main; sys.exit(main())"
    return _native.run_command(["-I", "-c", again], sys.argv[1:])
