"""What tests/parity/shims cannot compare with NumPy 1.18."""

import pickle
import random

import numpy as np
import pytest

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


def test_stacking_takes_a_generator_and_still_reaches_other_libraries_overrides():
    class Lazy:
        def __array_function__(self, function, *_):
            return {np.vstack: "overridden"}[function]

    assert np.hstack([i] for i in range(3)).tolist() == [0, 1, 2]
    assert np.vstack([Lazy()]) == "overridden"


@pytest.mark.parametrize("function", [np.vstack, np.array, np.random.permutation, random.sample])
def test_a_wrapped_function_can_be_sent_to_another_process(function):
    assert pickle.loads(pickle.dumps(function)) is function


def test_binary_fromstring_gives_a_writable_array():
    values = np.fromstring(b"\x01\x02", np.uint8)
    values += 1
    assert values.tolist() == [2, 3]


def test_libraries_still_get_the_error_for_ragged_rows():
    with pytest.raises(ValueError, match="inhomogeneous"):
        eval("np.asarray([[1], []])", {"__name__": "pandas", "np": np})


def test_a_pickled_array_is_explained_and_not_loaded():
    np.save("weights.npy", {"a": 1})
    np.savez("weights.npz", a={"a": 1})
    advice = "If you trust the file, pass allow_pickle=True"
    with pytest.raises(ValueError, match=advice):
        np.load("weights.npy")
    with np.load("weights.npz") as archive, pytest.raises(ValueError, match=advice):
        archive["a"]
    assert np.load("weights.npy", allow_pickle=True).item() == {"a": 1}
