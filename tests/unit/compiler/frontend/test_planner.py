"""The plan of a queue has one stage for each step of its pipeline."""

import pytest
import tensorflow as tf

from tests.parity.pipelines import files, numbers
from tests.unit.compiler.plans import outline, planned, stages
from tf1compat._compiler import plan
from tf1compat._diagnostics.reasons import Unsupported


def test_files_are_listed_read_parsed_and_shuffled():
    tf.train.shuffle_batch([numbers(files(["a"]))], 2, 8, 4)
    assert outline(planned()) == "Count Epochs Unbatch Read Unbatch Map Shuffle"


def test_equal_branches_become_one_with_several_readers():
    names = files(["a"])
    tf.train.batch_join([[numbers(names)] for _ in range(3)], 2)
    rows = planned()
    assert [read.readers for read in stages(rows, plan.Read)] == [3]
    assert not stages(rows, plan.Join)


def test_different_branches_share_their_file_names():
    names = files(["a"])
    tf.train.batch_join([[numbers(names)], [-numbers(names)]], 2)
    assert [stage.origin for stage in stages(planned(), plan.Shared)] == [names.queue_ref.op] * 2


def test_consumers_of_one_queue_must_take_equally_many_rows():
    queue = tf.train.range_input_producer(9, name="rows")
    tf.train.batch_join([[queue.dequeue_many(size)] for size in (2, 3)], 2, enqueue_many=True)
    with pytest.raises(Unsupported) as refusal:
        planned()
    assert refusal.value.reason.id == "unlike-rivals"
    assert "different numbers of rows from 'rows'" in refusal.value.reason.cause
