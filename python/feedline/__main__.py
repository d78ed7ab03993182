"""The `feedline` command. It is written in C++ and lives in the extension."""

import os
import sys

from feedline import _native


def main() -> int:
    return _native.run_command_line([os.fsencode(word) for word in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
