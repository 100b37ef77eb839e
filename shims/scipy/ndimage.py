"""Names that `scipy.ndimage` has dropped."""

from tf1compat.shims._core import Alias

SHIMS = [Alias("scipy.ndimage.imread", ".scipy.misc:imread", "PIL.Image.open")]
