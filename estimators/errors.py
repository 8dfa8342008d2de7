"""Errors that are shown to the user as a message, with no traceback."""


class CurbwiseError(Exception):
    """Says what was wrong, where, and what to do."""


class InputError(CurbwiseError):
    """A file, setting or argument cannot be used as it is."""


class FitError(CurbwiseError):
    """The data cannot support a model, or its fit did not converge."""
