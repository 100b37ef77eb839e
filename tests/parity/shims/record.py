"""Records the old stack's results: `python -m tests.parity.shims.record [AREA ...]`.

Run it on TensorFlow 1.15.5, SciPy 1.1.0 and NumPy 1.18. All that it imports keeps to Python 3.7.

An area is a module in `computations/`. Its list `COMPUTATIONS` holds functions of no arguments,
whose results go into the JSON file beside it. Floats must match exactly, unless it sets a
`TOLERANCE`. The area "model" is `model.py`, with its checkpoint.
"""

import importlib
import json
import sys
from pathlib import Path

import tensorflow as tf

from tests.parity.shims.model import model
from tests.parity.shims.results import plain

HERE = Path(__file__).absolute().parent
CHECKPOINT = str(HERE / "model")
MODEL_OUTPUTS = HERE / "model.json"
AREAS = sorted(path.stem for path in HERE.glob("computations/*.py"))


def load(area):
    return importlib.import_module(f"tests.parity.shims.computations.{area}")


def results_file(area):
    return HERE / "computations" / f"{area}.json"


def record_area(area):
    lines = []
    for computation in load(area).COMPUTATIONS:
        with tf.Graph().as_default():
            lines.append(f'"{computation.__name__}": {json.dumps(plain(computation()))}')
    results_file(area).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record_model():
    with tf.Graph().as_default(), tf.Session() as session:
        outputs = model()
        session.run(tf.global_variables_initializer())
        tf.train.Saver().save(session, CHECKPOINT, write_meta_graph=False, write_state=False)
        MODEL_OUTPUTS.write_text(json.dumps(plain(session.run(outputs))) + "\n")


if __name__ == "__main__":
    for name in sys.argv[1:] or [*AREAS, "model"]:
        record_model() if name == "model" else record_area(name)
