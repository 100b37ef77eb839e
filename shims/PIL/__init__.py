"""Names that Pillow has dropped."""

from tf1compat.shims._core import moved

SHIMS = moved("PIL", "PIL", "PILLOW_VERSION=__version__")
