"""Errors that are shown as one message, without a traceback."""


class TwokeyError(Exception):
    exit_code = 1


class UserError(TwokeyError):
    """Misuse or bad input. The message names the cause and the fix, and nothing has changed."""

    exit_code = 2


class Refusal(TwokeyError):
    """A well-formed request that can't be carried out as things stand. Nothing is lost."""
