"""`tf1compat exec`: what the processes under it get, and what its caller gets back."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.launching import output, run, write

EXEC = [sys.executable, "-m", "tf1compat", "exec"]


def test_a_grandchild_gets_the_layer_and_the_options_though_pythonpath_is_overwritten():
    write(
        {
            "train.sh": "cd job; PYTHONPATH=. python2 launch.py",
            "job/launch.py": "import os, sys; sys.exit(os.system('python3 train.py') >> 8)",
            "job/train.py": """
                from scipy.misc import imresize
                import tensorflow as tf
                fed = tf.FIFOQueue(2, [tf.int32], [[]])
                fed.enqueue([tf.placeholder(tf.int32, [])])
                tf.train.batch([fed.dequeue()], 2)
                try:
                    tf.train.start_queue_runners(tf.Session())
                except Exception as error:
                    print(type(error).__name__)
            """,
        }
    )
    process = run("--strict", "--report", "report.json", "sh", "train.sh", through=EXEC)
    assert (process.returncode, process.stdout) == (1, "UnsupportedPipelineError\n"), process.stderr
    report = json.loads(Path("report.json").read_text())
    assert [pipeline["reason"]["id"] for pipeline in report["pipelines"]] == ["python-fed-queue"]
    assert "scipy.misc.imresize" in [shim["name"] for shim in report["shims"]]


def test_a_process_loads_nothing_until_it_uses_a_lost_name_and_keeps_its_sitecustomize(monkeypatch):
    write(
        {
            "site/sitecustomize.py": "MINE = 1",
            "plain.py": """
                import collections, sitecustomize, sys, time
                print(sitecustomize.MINE, "tf1compat" in sys.modules)
                print(eval(sys.argv[1]).__name__, "tensorflow" in sys.modules)
            """,
        }
    )
    monkeypatch.setenv("PYTHONPATH", "site", prepend=os.pathsep)
    script = "python plain.py collections.Mapping; python plain.py time.clock"
    printed = output("--report", "report.json", "sh", "-c", script, through=EXEC)
    assert printed.splitlines() == ["1 False", "Mapping False", "1 False", "process_time False"]
    shims = json.loads(Path("report.json").read_text())["shims"]
    assert [shim["name"] for shim in shims] == ["collections.Mapping", "time.clock"]


def test_python2_translates_the_main_program_however_it_is_named():
    write({"old.py": "import sys\nprint 5 / 2, sys.argv[1:], sys.flags.optimize"})
    script = "python -O old.py -m; python -Om old x; python -mold; python -c 'import old'"
    printed = output("--python2", "sh", "-c", script, through=EXEC)
    assert printed.splitlines() == ["2 ['-m'] 1", "2 ['x'] 1", "2 [] 0", "2 [] 0"]


def test_without_the_flag_a_python2_error_ends_with_advice():
    write({"old.py": "print 'a'"})
    assert "--python2" in run("python", "old.py", through=EXEC).stderr.splitlines()[-1]


def test_the_command_gets_its_arguments_and_signals_and_sets_the_exit_code():
    write({"job": "trap 'exit 7' TERM; yes | head -1; echo \"$1\"; while :; do sleep 0.05; done"})
    Path("job").chmod(0o755)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*EXEC, "./job", "--strict $HOME"], **pipes) as process:
        lines = [process.stdout.readline(), process.stdout.readline()]
        process.send_signal(signal.SIGTERM)
        assert process.communicate(timeout=60) == ("", "")
    assert (process.returncode, lines) == (7, ["y\n", "--strict $HOME\n"])


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("absent", 127, "cannot run 'absent'"),
        ("./train.sh", 126, "tf1compat exec bash ./train.sh"),
        ("--engine queues --strict true", 2, "strict applies to the 'data' engine"),
    ],
)
def test_a_command_that_cannot_start_gets_one_line(arguments, code, message):
    write({"train.sh": "true"})
    process = run(*arguments.split(), through=EXEC)
    (line,) = process.stderr.splitlines()
    assert (process.returncode, message in line) == (code, True)
