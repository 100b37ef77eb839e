"""The functions that `platform` dropped in Python 3.8."""

from tf1compat.shims._core import Gone

SHIMS = [
    Gone(f"platform.{name}", "platform.freedesktop_os_release")
    for name in ("dist", "linux_distribution")
]
