"""Records what the parity pipelines give on real TensorFlow 1.15. Run it with `tox -e record`."""

import json
import os
import tempfile
from pathlib import Path

import tensorflow as tf

from tests.parity.outcomes import drain
from tests.parity.pipelines import PIPELINES

HERE = Path(__file__).resolve().parent
META_GRAPHS = ("control_flow", "padded_features", "raw_images_normalised", "slim_provider")


def record(name):
    build, comparable = PIPELINES[name]
    with tempfile.TemporaryDirectory() as folder, tf.Graph().as_default():
        os.chdir(folder)
        fetches = build()
        if name in META_GRAPHS:
            for tensor in tf.nest.flatten(fetches):
                tf.add_to_collection("fetches", tensor)
            tf.train.export_meta_graph(str(HERE / f"{name}.meta"))
        outcome = comparable(drain(fetches))
        os.chdir(HERE)
    return outcome


if __name__ == "__main__":
    if not tf.__version__.startswith("1.15."):
        raise SystemExit(f"This needs TensorFlow 1.15, not {tf.__version__}.")
    lines = [f" {json.dumps(name)}: {json.dumps(record(name))}" for name in PIPELINES]
    (HERE / "outcomes.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
