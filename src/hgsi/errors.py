"""The one exception that users are meant to see."""


class HgsiError(Exception):
    """A problem the user can fix. The command line prints it without a traceback."""
