"""Names that Matplotlib has dropped."""

from tf1compat.shims._core import moved

SHIMS = moved("matplotlib.cm", "matplotlib.pyplot", "get_cmap")
