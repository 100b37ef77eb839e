"""Names that Pillow has dropped."""

from tf1compat.shims._core import moved

SHIMS = moved("PIL.Image", "PIL.Image", "ANTIALIAS=LANCZOS CUBIC=BICUBIC LINEAR=BILINEAR")
