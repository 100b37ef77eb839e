"""`tf1compat check` and `tf1compat convert`: output, exit codes and bad input."""

import json
from pathlib import Path

import pytest

from tests.launching import write
from tf1compat import data
from tf1compat._cli import main

pytestmark = [pytest.mark.tf2, pytest.mark.usefixtures("own_imports")]

SCRIPT = """
    import tensorflow as tf

    import sibling

    with open("count.txt") as file:
        COUNT = int(file.read())


    def inputs(size, name="n"):
        number = tf.train.range_input_producer(COUNT, 1, shuffle=False).dequeue()
        with tf.name_scope("scale", [number]):
            number = number * sibling.FACTOR
        return {name: tf.train.batch([number], size)}


    def from_elsewhere():
        number = tf.train.range_input_producer(4, 1, shuffle=False).dequeue()
        return sibling.halve(number)


    with tf.Session() as sess:
        raise SystemExit("the script itself must not run")
"""


@pytest.fixture(autouse=True)
def _files():
    write(
        {
            "job/old.py": SCRIPT,
            "job/sibling.py": """
                import tensorflow as tf
                FACTOR = 2
                def halve(x):
                    return getattr(tf, "to_float")(x) / 2
            """,
            "count.txt": "10",
            "new.py": """
                import tensorflow as tf
                def inputs(size, name="n"):
                    return tf.data.Dataset.range(0, 20, 2, output_type=tf.int32).batch(size).map(
                        lambda numbers: {name: numbers})
            """,
        }
    )


def test_check_passes_the_compiled_form_without_running_the_script(capsys):
    assert main(["check", "job/old.py:inputs", "--arg", "4", "--arg", "name=a b"]) == 0
    out = capsys.readouterr().out
    assert out.startswith("No difference found. Method: exact")
    assert "each ends after 8 rows in 2 batches" in out


def test_check_fails_a_wrong_rewrite_and_reports_as_json(capsys):
    assert main(["check", "job/old.py:inputs", "new.py:inputs", "-a", "4", "--format=json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert (report["version"], report["same"], report["method"]) == (1, False, "exact")
    differences = [f["aspect"] for f in report["findings"] if f["status"] == "different"]
    assert differences == ["shapes", "end of input"]


def test_a_terminal_shows_progress_on_stderr(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert main(["check", "job/old.py:inputs", "-a", "4"]) == 0
    captured = capsys.readouterr()
    assert "pipeline, run 1" in captured.err
    assert "run 1" not in captured.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check job/old.py:", "expected FILE.py:FUNCTION"),
        ("check job/old.py -a 1", "a whole script takes its arguments after --"),
        ("check job/old.py:inputs --strict", "--strict applies to a whole script"),
        ("check gone.py", "cannot open 'gone.py'"),
        ("check gone.py:inputs", "no such file: gone.py"),
        ("check job/old.py:gone", "has no function 'gone'"),
        ("check job/old.py:inputs", "missing a required argument: 'size'"),
        ("check job/old.py:inputs -a size=[a]", "not a Python literal"),
        ("check job/old.py:inputs -a size=1 -a size=2", "given twice"),
        ("check job/old.py:inputs -a size=big", "job/old.py:13: "),
        ("check job/old.py:inputs job/old.py:COUNT -a 1", "has no function 'COUNT'"),
        ("check new.py:inputs -a 1", "name the TF1 function first"),
        ("check job/old.py:inputs job/sibling.py:halve -a 1", "AttributeError"),
        ("check job/old.py:inputs --max-rows 0", "above 0"),
        ("convert job/old.py:gone", "no function, class or method 'gone'"),
        ("convert count.txt:inputs -o job/old.py", "never overwrites"),
        ("convert job/old.py:inputs -o gone/new.py", "no such folder"),
        ("convert job/old.py:inputs --no-check -a 4", "which --no-check skips"),
    ],
)
def test_bad_input_gets_one_line(arguments, message, capsys):
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_two_defaults_for_one_flag_are_refused(capsys):
    define = 'import tensorflow.compat.v1 as v1\nv1.flags.DEFINE_integer("checked", {}, "")\n'
    write({f"f{n}.py": define.format(n) + "def inputs(): pass" for n in (1, 2)})
    assert main(["check", "f1.py:inputs", "f2.py:inputs"]) == 2
    assert "changes the default of --checked from 1" in capsys.readouterr().err


def test_convert_prints_a_diff_and_says_if_it_could_not_check(capsys):
    before = Path("job/old.py").read_bytes()
    assert main(["convert", "job/old.py:inputs"]) == 0
    captured = capsys.readouterr()
    assert "\n-    return {name: tf.train.batch([number], size)}\n" in captured.out
    assert "\n+    dataset = data.batch(dataset, size)\n" in captured.out
    assert "not checked" in captured.err
    assert Path("job/old.py").read_bytes() == before


def test_convert_writes_what_passed_its_check(capsys):
    assert main(["convert", "job/old.py:inputs", "-o", "job/new.py", "-a", "4"]) == 0
    assert "No difference found" in capsys.readouterr().err
    assert "Session" not in Path("job/new.py").read_text()
    assert main(["check", "job/old.py:inputs", "job/new.py:inputs", "-a", "3"]) == 0


def test_convert_writes_nothing_that_failed_its_check_unless_told_to(capsys):
    command = ["convert", "job/old.py:from_elsewhere", "-o", "out.py"]
    assert main(command) == 1
    assert "to_float" in capsys.readouterr().err
    assert not Path("out.py").exists()
    assert main([*command, "--no-check"]) == 0
    assert "def halve" in Path("out.py").read_text()


def test_a_refusal_is_one_line_and_exit_code_1(capsys):
    assert main(["convert", "new.py:inputs"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("tf1compat: new.py:2: cannot convert, because")


def test_a_shuffle_queue_beyond_max_rows_is_shrunk_on_both_sides(capsys, monkeypatch):
    monkeypatch.setattr("tf1compat._migrate.check.compare._RESTARTS", 2)
    source = """
        import tensorflow as tf
        def inputs():
            number = tf.train.range_input_producer(8, 1, shuffle=False).dequeue()
            return tf.train.shuffle_batch([number], 4, 10**6, 10**5)
    """
    write({"large.py": source})
    assert main(["check", "large.py:inputs", "--max-rows", "200"]) == 0
    assert "both sides shuffled 50 rows, and not 1000000" in capsys.readouterr().out


def test_convert_shrinks_a_shuffle_queue_on_both_sides_of_its_check_only(capsys):
    source = """
        import tensorflow as tf
        def inputs():
            number = tf.train.range_input_producer(10**6, shuffle=False).dequeue()
            return tf.train.shuffle_batch([number], 4, 50_000, 40_000)
    """
    write({"large.py": source})
    assert main(["convert", "large.py:inputs", "--max-rows", "200", "-o", "out.py"]) == 0
    assert "both sides shuffled 50 rows, and not 50000" in capsys.readouterr().err
    assert "50_000, 40_000" in Path("out.py").read_text()
    assert data.shuffle_batch.__name__ == "shuffle_batch"


def test_a_result_that_runs_only_beside_the_old_code_is_not_written(capsys):
    write(
        {
            "turns.py": """
                import tensorflow as tf
                ONE = tf.to_int32(1)
                def turn(x):
                    return tf.contrib.image.rotate(x, 1) if x is None else x
            """,
            "turning.py": """
                import tensorflow as tf, turns
                def inputs():
                    return turns.turn(tf.train.range_input_producer(2, 1, False).dequeue())
            """,
        }
    )
    assert main(["convert", "turning.py:inputs", "-o", "out.py"]) == 1
    assert "without the old code: turns.py:" in capsys.readouterr().err
    assert not Path("out.py").exists()


def test_a_sibling_that_is_imported_inside_the_function_gets_tf1():
    write(
        {
            "late.py": "import tensorflow as tf\ndef half(x): return tf.to_float(x) / 2",
            "lazy.py": """
                import tensorflow as tf
                def inputs():
                    import late
                    return late.half(tf.train.range_input_producer(2, 1, False).dequeue())
            """,
        }
    )
    assert main(["check", "lazy.py:inputs"]) == 0
