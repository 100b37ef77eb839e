"""The names that `base64` dropped in Python 3.9."""

from tf1compat.shims._core import moved

SHIMS = moved("base64", "base64", "decodestring=decodebytes encodestring=encodebytes")
