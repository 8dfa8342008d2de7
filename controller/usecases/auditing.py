"""How the audit log names a command's changes to the data, and who ran it."""

import getpass
from contextlib import suppress

DATA_KIND = "data"


def operator() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return "command line"
