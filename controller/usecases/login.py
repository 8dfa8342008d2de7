"""Who runs a command, for the audit log."""

import getpass
from contextlib import suppress


def operator() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return "command line"
