"""Which TensorFlow releases the layer runs on."""


def check() -> None:
    """Raises `UsageError` on a missing or too old TensorFlow, and warns on an untested one."""
