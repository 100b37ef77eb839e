"""Drops the warnings that tell a TF1 script not to be one."""


def silence_deprecations() -> None:
    """Installs the filters."""
