"""Names that old scripts use and today's libraries have dropped."""

import sys


def install() -> None:
    """Makes `import tensorflow` give the TF1 API."""
    import tensorflow
    import tensorflow.compat.v1 as v1

    v1.disable_v2_behavior()
    v1.__path__ = [*v1.__path__, *tensorflow.__path__]
    sys.modules["tensorflow"] = v1
