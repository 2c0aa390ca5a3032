"""The one exception that users see."""


class PlugproofError(Exception):
    """The job could not be done. The message names the cause; the command line exits 2."""
