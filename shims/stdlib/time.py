"""Names that `time` has dropped."""

from tf1compat.shims._core import moved

SHIMS = moved("time", "time", "clock=process_time")
