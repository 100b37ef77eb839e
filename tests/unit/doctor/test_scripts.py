"""A fault is a blocker only where a script is sure to reach it."""

import pytest

from tests.unit.doctor.projects import examine

MODEL = """
    import tensorflow as tf
    def broken(): tf.absent()
    class Base:
        def step(self): broken()
    class Model(Base):
        def idle(self): broken()
    if __name__ == "__main__":
        pass
"""


@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        ("model.broken()", "blocked"),
        ("for _ in range(2): model.Model().step()", "blocked"),
        ("def main(_): model.broken()\nmodel.tf.app.run()", "blocked"),
        ("from model import broken as b\nprint(b())", "blocked"),
        ("model.tf.estimator.Estimator(model_fn=model.broken)", "blocked"),
        ("try: model.broken()\nexcept KeyError: pass", "blocked"),
        ("if input(): model.broken()", "doubtful"),
        ("input() and model.broken()", "doubtful"),
        ("{'a': model.broken}[input()]()", "doubtful"),
        ("model.Model()", "doubtful"),
        ("def unused(): model.broken()\nprint(1)", "clear"),
        ("def f(model): model.broken()\nf(1)", "clear"),
        ("try: model.tf.absent\nexcept AttributeError: pass\nprint(1)", "clear"),
        ("if hasattr(model.tf, 'absent'): model.tf.absent()", "clear"),
    ],
)
def test_the_verdict_follows_the_calls(source, verdict):
    report = examine({"train.py": f"import model\n{source}", "model.py": MODEL})
    assert {s.file: s.verdict for s in report.scripts} == {"train.py": verdict, "model.py": "clear"}
    assert report.is_blocked == (verdict == "blocked")


def test_a_blocker_names_the_scripts_that_it_stops():
    report = examine(
        {
            "train.py": "import shared, own\nshared.go()",
            "plot.py": "import shared\nshared.go()",
            "own.py": "import absent_package",
            "shared.py": "def go(): pass\nif __name__ == '__main__':\n  import absent_tool",
        }
    )
    assert [finding.blocks for finding in report.findings] == [("train.py",), ("shared.py",)]


def test_a_script_that_only_lacks_a_package_is_still_worth_trying():
    files = {"train.py": "import absent", "plot.py": "import os\nos.absent()"}
    assert examine(files).commands[1:] == ["tf1compat run train.py"]


@pytest.mark.parametrize(("net", "verdict"), [("", "clear"), ("Session()", "doubtful")])
def test_soft_placement_counts_for_a_file_that_starts_no_session_of_its_own(net, verdict):
    files = {
        "train.py": "import net\ndict(allow_soft_placement=True)",
        "net.py": f"'/gpu:0'\n{net}",
    }
    assert [script.verdict for script in examine(files).scripts] == [verdict]


def test_tests_build_files_and_idle_modules_block_nothing():
    report = examine(
        {
            "train.py": "import sys\nprint(1)",
            "setup.py": "import absent\nabsent.setup()",
            "idle.py": "import absent\ndef f(): pass",
            "net_test.py": "import absent, unittest\nif __name__ == '__main__': unittest.main()",
        }
    )
    assert [script.file for script in report.scripts] == ["train.py"]
    assert [finding.severity for finding in report.findings] == ["note"] * 3


def test_a_module_that_is_imported_by_a_computed_name_may_stop_the_script():
    source = "import importlib\nname = 'net'\nimportlib.import_module(name)"
    report = examine({"train.py": source, "net.py": "import absent\ndef build(): pass"})
    assert [script.verdict for script in report.scripts] == ["doubtful"]


def test_all_of_a_project_without_scripts_counts():
    assert examine({"net.py": "import tensorflow as tf\ndef build(): tf.absent()"}).is_blocked


def test_one_script_stands_for_itself_and_its_imports():
    files = {"train.py": "import net", "net.py": "import absent", "other.py": "import absent_too"}
    assert [finding.file for finding in examine(files, "train.py").findings] == ["net.py"]
