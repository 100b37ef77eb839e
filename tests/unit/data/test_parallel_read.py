"""`tf1compat.data.parallel_read`, which stands for the readers of a slim provider."""

import pytest
import tensorflow as tf

from tests.files import write_lines
from tests.unit.data.streams import rows
from tf1compat import data

pytestmark = pytest.mark.tf2


@pytest.mark.parametrize("reader", [data.TextLineReader, tf.compat.v1.TextLineReader])
def test_each_record_of_each_matching_file_comes_once_an_epoch(reader):
    write_lines("a.txt", ["header", 1, 2])
    write_lines("b.txt", ["header", 3])
    pairs = data.parallel_read("*.txt", reader, 2, 2, {"skip_header_lines": 1})
    assert sorted(int(record) for _, record in rows(pairs)) == [1, 1, 2, 2, 3, 3]


def test_a_pattern_that_matches_nothing_is_named():
    with pytest.raises(ValueError, match=r"no file matches '\*\.rec'"):
        data.parallel_read(["*.rec"], data.TFRecordReader)
