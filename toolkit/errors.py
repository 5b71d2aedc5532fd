"""Errors that cross layers. Tools also raise the built-in TimeoutError and ConnectionError."""


class ToolError(Exception):
    """A failure whose message was written for the model: safe to show, and says what to change."""


class RateLimited(ConnectionError):
    """The service turned the request away before doing anything."""

    def __init__(self, message: str = "", retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # seconds


class InputError(ValueError):
    """A file or an option of the user's is at fault. The message names it and the cause."""
