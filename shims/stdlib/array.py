"""The methods that arrays lost in Python 3.9."""

from tf1compat.shims._calls import renamed_methods

SHIMS = renamed_methods("array.array", fromstring="frombytes", tostring="tobytes")
