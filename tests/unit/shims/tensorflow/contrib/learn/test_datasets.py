from pathlib import Path

import numpy as np
import pytest
from tensorflow.contrib.learn import datasets


def test_a_csv_file_is_split_at_its_target_column():
    Path("rows.csv").write_text("2,2,a,b\n1,0.5,2\n0,1.5,3\n")
    found = datasets.base.load_csv_with_header("rows.csv", np.int32, np.float32, target_column=0)
    assert (found.data.tolist(), found.target.tolist()) == ([[0.5, 2], [1.5, 3]], [1, 0])


def test_a_header_with_the_wrong_number_of_features_is_an_error():
    Path("rows.csv").write_text("1,3\n1,2,0\n")
    with pytest.raises(ValueError, match=r"rows.csv has features of shape \(1, 2\)"):
        datasets.base.load_csv_with_header("rows.csv", int, float)


def test_only_a_missing_file_is_downloaded(tmp_path):
    source = tmp_path / "source"
    source.write_text("first")
    path = datasets.base.maybe_download("copy", "folder", source.as_uri())
    source.write_text("second")
    assert datasets.base.maybe_download("copy", "folder", source.as_uri()) == path
    assert Path(path).read_text() == "first"


def test_dbpedia_names_the_file_that_it_needs():
    with pytest.raises(FileNotFoundError, match=r"train\.csv is missing"):
        datasets.load_dataset("dbpedia")


def test_a_data_set_that_is_not_included_asks_for_its_file():
    with pytest.raises(FileNotFoundError, match=r"Call load_boston\(data_path\)"):
        datasets.load_dataset("boston")
