"""The exceptions that the layer raises on its own behalf."""


class UnsupportedPipelineError(RuntimeError):
    """A pipeline needs a real queue where none is allowed: in strict mode or `to_dataset`."""


class UsageError(Exception):
    """A mistake on the command line or in the installation, shown as one line."""


class StopScript(BaseException):
    """Ends a script early, past its own `except Exception` clauses."""
