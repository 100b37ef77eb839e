"""Names that old scripts use and today's libraries have dropped.

Importing this package changes nothing. `install()` arms the shims, and each loads on first use.

To add a shim, list it in the `SHIMS` of a module in `_tables/`; every module there is read. The
kinds of entry are in `_kinds.py`:

    Alias("tensorflow.mul", "tensorflow.compat.v1:multiply", "tf.multiply")
    Alias("scipy.misc.imread", "._scipy_misc:imread", "PIL.Image.open")
    Package("tensorflow.contrib.slim", ("tf_slim",), "tf_slim")
    Wrap("tensorflow.name_scope", "._name_scope:accept_values_second", "tf.name_scope(name)")
    Patch("numpy.ndarray.tostring", "._numpy:add_tostring", "ndarray.tobytes", after="numpy")
    Gone("tensorflow.contrib.seq2seq", "tf.keras.layers.RNN")

A table holds only strings, so reading it imports nothing. Code that no maintained package provides
goes in a module named after its old import path. Then give the name a row in the table of a page
under `docs/`: `tests/shims/test_manual.py` fails until it has one.
"""

from ._install import install
from ._usage import UsedShim, used

__all__ = ["UsedShim", "install", "used"]
