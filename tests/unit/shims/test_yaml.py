from pathlib import Path

import pytest
import yaml


def test_load_needs_no_loader():
    assert yaml.load("size: !!python/tuple [2, 3]") == {"size": (2, 3)}
    assert list(yaml.load_all("1\n---\n2")) == [1, 2]


def test_a_file_cannot_run_code():
    with pytest.raises(yaml.constructor.ConstructorError):
        yaml.load("!!python/object/apply:os.mkdir [made]")
    assert not Path("made").exists()


def test_a_loader_that_is_named_is_used():
    assert yaml.load("1", Loader=yaml.BaseLoader) == yaml.load("1", yaml.BaseLoader) == "1"
