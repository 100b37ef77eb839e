"""The launcher is compared with `python` itself wherever both can run the program."""

import os
import signal
import subprocess
import sys
import zipapp
from pathlib import Path

import pytest

from tests.launching import COMMAND, LAUNCHER, output, run, write

DESCRIBE = """
    import os, sys
    print(__name__, os.path.abspath(__file__), __package__, __spec__ and __spec__.name)
    print(sys.argv, sys.path[0] and os.path.abspath(sys.path[0]), type(__builtins__))
    print(sys.modules["__main__"].__dict__ is globals())
"""


def assert_same_as_python(*arguments, stdin=""):
    ours = run(*arguments, stdin=stdin)
    python = run(*arguments, stdin=stdin, through=[sys.executable])
    assert (ours.returncode, ours.stdout) == (python.returncode, python.stdout)
    assert ours.stderr == python.stderr
    return ours


@pytest.mark.parametrize(
    "program",
    [
        "job/train.py",
        "job/train.py --python2 -m -h --help -- --engine=x - y",
        "job/train.py -- x",
        "-- job/train.py x",
        "-m job.train --steps 3 -- x",
        "-m job x",
        "job x",
        "job.pyz x",
        "link.py",
    ],
)
def test_a_program_sees_what_it_sees_under_python(program):
    write({"job/train.py": DESCRIBE, "job/__main__.py": DESCRIBE, "job/__init__.py": ""})
    zipapp.create_archive("job", "job.pyz")
    Path("link.py").symlink_to("job/train.py")
    assert assert_same_as_python(*program.split()).stdout.startswith("__main__")


def test_the_script_can_come_from_standard_input():
    source = "import sys; print(sys.argv, __file__, repr(sys.path[0]))"
    assert assert_same_as_python("-", "x", stdin=source).stdout == "['-', 'x'] <stdin> ''\n"


def test_standard_input_is_left_to_the_script():
    write({"echo.py": "print(input().upper())"})
    assert output("echo.py", stdin="rows\n") == "ROWS"


def test_siblings_are_importable_and_the_working_folder_is_not():
    write(
        {
            "job/train.py": "import model, importlib.util as u; print(u.find_spec('stray'))",
            "job/model.py": "print('model')",
            "stray.py": "",
        }
    )
    assert assert_same_as_python("job/train.py").stdout == "model\nNone\n"


def test_a_sibling_wins_over_a_namesake_that_was_imported_before_the_script():
    write({"job/train.py": "import argparse; print(argparse.MINE)", "job/argparse.py": "MINE = 1"})
    assert output("job/train.py") == "1"


def test_a_sibling_that_is_loaded_already_is_not_loaded_again(monkeypatch):
    write({"job/train.py": "import sitecustomize", "job/sitecustomize.py": "print('loaded')"})
    monkeypatch.setenv("PYTHONPATH", "job", prepend=os.pathsep)
    assert output("job/train.py") == "loaded"


@pytest.mark.parametrize("code", ["", "0", "3", "-1", "'no data'", "True"])
def test_the_exit_code_is_the_scripts(code):
    write({"quit.py": f"import sys; sys.exit({code})"})
    assert_same_as_python("quit.py")


@pytest.mark.parametrize(
    "source",
    [
        "import model",
        "try:\n  1 / 0\nexcept Exception as error:\n  raise KeyError(2) from error",
        "def (",
        "import sys; sys.excepthook = lambda kind, error, frames: print(frames.tb_lineno); 1 / 0",
    ],
)
def test_a_traceback_holds_only_the_users_frames(source):
    write({"train.py": source, "model.py": "def build():\n  raise ValueError('bad')\nbuild()"})
    assert assert_same_as_python("train.py").returncode == 1


def test_threads_and_exit_handlers_still_see_the_scripts_globals():
    write(
        {
            "late.py": """
            import atexit, pickle, threading
            class Row: pass
            def show(): print(type(pickle.loads(pickle.dumps(Row()))).__name__)
            atexit.register(show)
            threading.Thread(target=lambda: (threading.main_thread().join(), show())).start()
            """
        }
    )
    assert output("late.py").split() == ["Row", "Row"]


def test_ctrl_c_unwinds_the_script_and_ends_the_process_by_the_signal():
    write(
        {
            "wait.py": """
            import signal, time
            signal.signal(signal.SIGINT, signal.default_int_handler)
            try:
                print("ready", flush=True)
                while True: time.sleep(0.01)
            finally:
                print("saved")
            """
        }
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*LAUNCHER, "wait.py"], **pipes) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGINT)
        printed, errors = process.communicate(timeout=60)
    assert (process.returncode, printed) == (-signal.SIGINT, "saved\n")
    assert errors.count("Traceback") == errors.count("File ") == 1
    assert errors.endswith("KeyboardInterrupt\n")


def test_stop_script_reaches_the_caller():
    write({"stop.py": "from tf1compat._diagnostics.errors import StopScript; raise StopScript"})
    caller = """if True:
        from tf1compat._cli.launcher import Script, launch
        from tf1compat._diagnostics import errors
        try:
            launch(Script("stop.py"))
        except errors.StopScript:
            print("stopped")
    """
    assert output("-c", caller, through=[sys.executable]) == "stopped"


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
@pytest.mark.parametrize("program", ["pool.py", "-m pool", "--python2 pool.py"])
def test_multiprocessing_passes_the_scripts_own_objects(method, program):
    write(
        {
            "pool.py": """
            import multiprocessing, sys
            class Half:
                def __init__(self, number): self.value = number / 2
            if __name__ == "__main__":
                with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
                    (half,) = pool.map(Half, [5])
                print(isinstance(half, Half) and half.value)
            """
        }
    )
    assert output(*program.split(), method) == ("2" if "--python2" in program else "2.5")


def test_the_script_and_a_spawned_child_both_get_the_layer():
    write(
        {
            "spawn.py": """
            import multiprocessing
            import tensorflow as tf
            from tf1compat import _config
            def show(): print(tf.placeholder(tf.int32).op.type, _config.current().engine)
            if __name__ == "__main__":
                show()
                multiprocessing.get_context("spawn").Process(target=show).start()
            """
        }
    )
    printed = output("--engine", "queues", "spawn.py", through=COMMAND)
    assert printed.splitlines() == ["Placeholder queues"] * 2


def test_a_missing_submodule_is_a_usage_error_but_a_broken_package_is_a_traceback():
    write({"job/__init__.py": "", "broken/__init__.py": "import absent"})
    assert run("-m", "job.train").stderr.endswith("UsageError: no module named 'job.train'\n")
    errors = run("-m", "broken.train").stderr
    assert errors.count("File ") == 1
    assert errors.endswith("No module named 'absent'\n")


@pytest.mark.parametrize("arguments", ["--help", "run --help", "run absent.py"])
def test_help_and_mistakes_do_not_wait_for_tensorflow(arguments):
    process = run(*arguments.split(), through=[sys.executable, "-Ximporttime", "-m", "tf1compat"])
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "tf1compat._cli.launcher" in imported
    assert not imported & {"tensorflow", "fissix"}


def test_tensorflow_loads_when_the_script_imports_it_and_not_from_the_scripts_siblings():
    write(
        {
            "job/train.py": """
            import os, sys, gast
            assert not {"numpy", "tensorflow"} & set(sys.modules)
            from collections import Mapping
            os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
            os.chdir("job")
            from tensorflow.contrib import framework
            import tensorflow as tf, gast as again, termcolor
            print(tf.Session().run(tf.add(2, 3)), again is gast, termcolor.MINE)
            """,
            "job/gast.py": "",
            "job/termcolor.py": "MINE = 1",
        }
    )
    process = run("job/train.py", through=["env", "TF_CPP_MIN_LOG_LEVEL=0", *COMMAND])
    assert (process.returncode, process.stdout) == (0, "5 True 1\n"), process.stderr
    assert "cpu_feature_guard" not in process.stderr
