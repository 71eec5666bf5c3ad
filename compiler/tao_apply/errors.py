"""Failures that the user can act on."""


class Failure(Exception):
    def __init__(self, message: str, fix: str = "", status: int = 1) -> None:
        super().__init__(message)
        self.message, self.fix, self.status = message, fix, status


class Forbidden(Failure):
    """The cluster refused this user."""


class Unreachable(Failure):
    """No answer, even after retries."""
