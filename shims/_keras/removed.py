"""Functions of Keras 2.2 that tf-keras has dropped."""

from __future__ import annotations

from typing import Any, NoReturn

from tf_keras import backend

_FORMATS = {"tf": "channels_last", "th": "channels_first"}


def image_dim_ordering() -> str:
    """The image data format by its old name: "tf" or "th"."""
    return "tf" if backend.image_data_format() == _FORMATS["tf"] else "th"


def set_image_dim_ordering(dim_ordering: str) -> None:
    """Sets the image data format by its old name: "tf" or "th"."""
    if dim_ordering not in _FORMATS:
        raise ValueError(f"dim_ordering must be 'tf' or 'th', not {dim_ordering!r}")
    backend.set_image_data_format(_FORMATS[dim_ordering])


def multi_gpu_model(*args: Any, **kwargs: Any) -> NoReturn:
    """Raises an error. Many scripts import this function, and call it only on request."""
    raise NotImplementedError(
        "keras.utils.multi_gpu_model is not available, and tf1compat has no shim for it. Run on "
        "one GPU, or use tf.distribute.MirroredStrategy instead. [no-shim]"
    )
