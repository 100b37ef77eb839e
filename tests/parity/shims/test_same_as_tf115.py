"""Compares the shims with what the old stack recorded through record.py."""

import json

import numpy as np
import pytest
import tensorflow as tf

from tests.parity.shims import record
from tests.parity.shims.model import model
from tests.parity.shims.results import plain

CASES = [
    pytest.param(area, computation, id=f"{area}.{computation.__name__}")
    for area in record.AREAS
    for computation in record.load(area).COMPUTATIONS
]


def within(tolerance, value):
    """`value`, with each float in it replaced by one that equals its near neighbours."""
    if isinstance(value, dict):
        return {key: within(tolerance, item) for key, item in value.items()}
    if isinstance(value, list):
        return [within(tolerance, item) for item in value]
    if isinstance(value, float):
        return pytest.approx(value, rel=tolerance, abs=tolerance, nan_ok=True)
    return value


@pytest.mark.parametrize(("area", "computation"), CASES)
def test_gives_the_recorded_result(area, computation):
    recorded = json.loads(record.results_file(area).read_text())[computation.__name__]
    assert plain(computation()) == within(getattr(record.load(area), "TOLERANCE", 0), recorded)


def test_a_checkpoint_of_tf_1_15_restores_and_gives_the_same_outputs():
    outputs, recorded = model(), json.loads(record.MODEL_OUTPUTS.read_text())
    variables = {v.op.name: v.shape.as_list() for v in tf.global_variables()}
    assert variables == dict(tf.train.list_variables(record.CHECKPOINT))

    with tf.Session() as session:
        tf.train.Saver().restore(session, record.CHECKPOINT)
        values = session.run(outputs)
    assert values.keys() == recorded.keys()
    for name, value in values.items():
        np.testing.assert_allclose(value, recorded[name], atol=1e-4, err_msg=name)
