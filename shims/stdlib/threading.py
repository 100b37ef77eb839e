"""The method that threads lost in Python 3.9."""

from tf1compat.shims._calls import renamed_methods

SHIMS = renamed_methods("threading.Thread", isAlive="is_alive")
