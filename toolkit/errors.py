"""Errors that cross layers. Tools also raise the built-in TimeoutError and ConnectionError."""


class ToolError(Exception):
    """A failure whose message was written for the model: safe to show, and says what to change."""


class RateLimited(ConnectionError):
    """The service turned the request away before doing anything."""


class InputError(ValueError):
    """A file or an option of the user's is at fault. The message names it and the cause."""
