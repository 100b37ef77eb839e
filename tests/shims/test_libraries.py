"""NumPy, SciPy and Pillow: what tf115/record.py cannot compare with the old stack."""

import io
import pickle

import numpy as np
import pytest
import scipy.misc
from PIL import Image

from tf1compat import shims


def test_a_used_shim_is_listed_with_its_replacement():
    assert np.float is float
    assert shims.UsedShim("numpy.float", "float") in shims.used()


def test_a_name_that_exists_is_not_replaced(monkeypatch):
    monkeypatch.setitem(vars(np), "int0", "NumPy's own")
    assert np.int0 == "NumPy's own"


@pytest.mark.parametrize(("asker", "sees_it"), [("train", True), ("pandas.compat", False)])
def test_scientific_libraries_do_not_see_removed_names(asker, sees_it):
    assert eval("hasattr(np, 'int')", {"__name__": asker, "np": np}) is sees_it


def test_numpy_keeps_its_own_lazy_modules_and_errors():
    assert np.ma.masked_equal([1, 2], 2).count() == 1
    with pytest.raises(AttributeError, match="nonsense"):
        _ = np.nonsense


def test_matplotlib_still_draws():
    from matplotlib import cm, figure

    picture = figure.Figure(figsize=(1, 1), dpi=20)
    picture.figimage(np.ones((20, 20)), cmap=cm.get_cmap("gray"), vmin=1, vmax=2)
    picture.savefig("black.png")
    assert scipy.misc.imread("black.png", mode="L").max() == 0


def test_stacking_takes_a_generator_and_still_reaches_other_libraries_overrides():
    class Lazy:
        def __array_function__(self, function, *_):
            return {np.vstack: "overridden"}[function]

    assert np.hstack([i] for i in range(3)).tolist() == [0, 1, 2]
    assert np.vstack([Lazy()]) == "overridden"
    assert pickle.loads(pickle.dumps(np.vstack)) is np.vstack


def test_binary_fromstring_gives_a_writable_array():
    values = np.fromstring(b"\x01\x02", np.uint8)
    values += 1
    assert values.tolist() == [2, 3]


@pytest.mark.parametrize(("mode", "shape"), [("P", (2, 3, 3)), ("1", (2, 3)), ("LA", (2, 3, 2))])
def test_imread_gives_bytes_of_colour_from_a_file_object(mode, shape):
    file = io.BytesIO()
    Image.new("RGB", (3, 2), "white").convert(mode).save(file, "PNG")
    pixels = scipy.misc.imread(file)
    assert (pixels.shape, pixels.dtype, pixels.min()) == (shape, np.uint8, 255)


def test_imshow_opens_the_stretched_image(monkeypatch):
    shown = []
    monkeypatch.setattr(Image.Image, "show", lambda image: shown.append(image.tobytes()))
    scipy.misc.imshow([[0.0, 0.5]])
    assert shown == [b"\x00\xff"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: scipy.misc.imresize(np.eye(2), 50, "smooth"), "interp must be one of nearest"),
        (lambda: scipy.misc.toimage(np.zeros(3)), r"not shape \(3,\)"),
        (lambda: scipy.misc.toimage(np.eye(2) * 1j), "complex"),
        (lambda: scipy.misc.bytescale(np.eye(2), cmin=2, cmax=1), "less than cmin"),
    ],
)
def test_bad_image_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
