"""Measures the calls and models on TensorFlow 1.15.5: `python -m tests.parity.seeds.record`.

For a longer search, `... record FILE FIRST LAST` records other models into a file of your own, and
`SEED_MODELS=FILE pytest tests/parity/seeds` compares with those. With `SEED_SETTINGS=all` the tests
try each call in every setting, not only in one.
"""

import json
import sys
from pathlib import Path

from tests.parity.seeds import calls, models

CALLS = Path(__file__).absolute().with_name("calls.json")
MODELS = CALLS.with_name("models.json")


def measure_if_valid(call, setting):
    try:
        return calls.measure(call, setting)
    except Exception:  # TF 1.15 does not allow the call in this setting.
        return None


def write(path, results):
    lines = [json.dumps({key: value}, separators=",:")[1:-1] for key, value in results.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record_calls():
    every = [call for section in calls.SECTIONS.values() for call in section]
    write(CALLS, {call: [measure_if_valid(call, s) for s in calls.SETTINGS] for call in every})


def record_models(path, numbers):
    """The seeds of all these models, and the values of every fourth."""
    values = {number: models.values(number) for number in numbers[::4]}
    write(path, {n: {"seeds": models.seeds(n), "values": values.get(n)} for n in numbers})


if __name__ == "__main__":
    if sys.argv[1:]:
        record_models(Path(sys.argv[1]), range(int(sys.argv[2]), int(sys.argv[3]) + 1))
    else:
        record_calls()
        record_models(MODELS, range(1, 9))
