"""With only a graph seed, ops get the seeds and give the values that were recorded on TF 1.15."""

import json
import os
from pathlib import Path

import pytest

from tests.parity.seeds import calls, models, record
from tf1compat import _config

CALLS = json.loads(record.CALLS.read_text())
MODELS = json.loads(Path(os.environ.get("SEED_MODELS", record.MODELS)).read_text())


def settings_for(call, remark):
    """One setting in which the call matches TF 1.15. Neighbouring calls get different ones."""
    valid = {name: old for name, old in zip(calls.SETTINGS, CALLS[call], strict=True) if old}
    assert valid, f"TF 1.15 refuses {call}"
    names = [name for name in valid if not ("control flow" in remark and calls.SETTINGS[name][2])]
    names = [name for name in names if name not in remark]
    if chosen := os.environ.get("SEED_SETTINGS"):
        return {name: valid[name] for name in names if chosen in (name, "all")}
    name = names[list(CALLS).index(call) % len(names)]
    return {name: valid[name]}


@pytest.mark.parametrize("section", calls.SECTIONS)
def test_calls_count_as_many_ops_as_they_built(section):
    wrong = []
    for call, remark in calls.SECTIONS[section].items():
        for setting, old in settings_for(call, remark).items() if remark != "differs" else ():
            if "gradient" in remark or old[2:] == [None]:
                old = old[:2]
            if (new := calls.measure(call, setting, with_gradient=len(old) > 2)) != old:
                wrong.append(f"{call} [{setting}]: {new}, not {old}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("number", MODELS)
def test_models_get_the_same_op_seeds(number):
    assert models.seeds(int(number)) == MODELS[number]["seeds"]


@pytest.mark.parametrize("engine", ["data", "queues"])
@pytest.mark.parametrize("number", [number for number in MODELS if MODELS[number]["values"]])
def test_models_get_the_same_order_pictures_weights_and_masks(number, engine):
    with _config.override(engine=engine, strict=engine == "data"):
        values = models.values(int(number))
    assert values == pytest.approx(MODELS[number]["values"], rel=1e-4, abs=2e-3)
