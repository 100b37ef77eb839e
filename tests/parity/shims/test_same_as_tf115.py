"""Compares the shims with what the old stack recorded through record.py."""

import json
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from tests.parity.shims import record

RECORDED = json.loads(Path(record.RESULTS).read_text())


@pytest.mark.parametrize("computation", record.COMPUTATIONS, ids=lambda c: c.__name__)
def test_gives_the_recorded_result(computation):
    assert record.plain(computation()) == RECORDED[computation.__name__]


def test_a_checkpoint_of_tf_1_15_restores_and_gives_the_same_outputs():
    outputs = record.model()
    variables = {v.op.name: v.shape.as_list() for v in tf.global_variables()}
    assert variables == dict(tf.train.list_variables(record.CHECKPOINT))

    with tf.Session() as session:
        tf.train.Saver().restore(session, record.CHECKPOINT)
        values = session.run(outputs)
    assert values.keys() == RECORDED["model"].keys()
    for name, value in values.items():
        np.testing.assert_allclose(value, RECORDED["model"][name], atol=1e-4, err_msg=name)
