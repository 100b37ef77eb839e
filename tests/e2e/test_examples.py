"""Each example runs with no real queue, and prints the result that it promises."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from tf1compat import _config

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run_example(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        with _config.override(strict=True):
            runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return run


def test_the_denoiser_ends_better_than_its_input(run_example):
    lines = run_example("denoiser.py", "--steps", "100")
    assert lines[-1].startswith("step 100")
    assert float(lines[-1].split()[-1]) < float(lines[0].split()[-1])
    assert not list(Path().iterdir())


def test_the_evaluation_sees_every_picture_once(run_example):
    assert run_example("frozen_graph_eval.py", "--data-dir", "kept") == ["75 of 75 pictures right"]
    assert Path("kept/frozen.pb").exists()


def test_boxes_stay_on_their_objects_through_mirroring_and_padding(run_example):
    *batches, summary = run_example("detection_input.py")
    assert len(batches) == 6
    assert re.fullmatch(r"([1-9]\d+) of \1 boxes lie on their object", summary)
