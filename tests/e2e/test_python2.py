"""`--python2`: which modules are translated, how they import, and what an error shows."""

from pathlib import Path

import pytest

from tests.launching import output, run, write


@pytest.mark.parametrize("program", ["train.py", "-m train"])
def test_own_modules_are_translated_and_no_file_is_written(program, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    write({"train.py": "import model\nprint model.half", "model.py": "half = 5 / 2"})
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert output("--python2", *program.split()) == "2"
    assert set(Path().iterdir()) == set(before)
    assert all(path.read_bytes() == content for path, content in before.items())


def test_bytecode_from_a_python3_run_is_not_used():
    write({"train.py": "import model\nprint(model.half)", "model.py": "half = 5 / 2"})
    assert [output(*flag, "train.py") for flag in ([], ["--python2"], [])] == ["2.5", "2", "2.5"]


def test_installed_libraries_are_not_translated():
    write(
        {
            "train.py": """
            import sys; sys.path.append("env/site-packages")
            import colorsys, library
            print library.half, colorsys.rgb_to_hsv(1, 2, 2)[1]
            """,
            "env/site-packages/library.py": "half = 5 / 2",
        }
    )
    assert output("--python2", "train.py") == "2.5 0.5"


def test_a_project_under_a_folder_called_site_packages_is_translated():
    folder = "site-packages/project"
    write({f"{folder}/train.py": "import model", f"{folder}/model.py": "print 5 / 2"})
    assert output("--python2", f"{folder}/train.py") == "2"


def test_a_package_imports_its_own_modules_first():
    write(
        {
            "train.py": "import nets.old, nets.new",
            "layers.py": "where = 'top'",
            "nets/__init__.py": "from layers import where",
            "nets/layers.py": "where = 'nets'",
            "nets/deep/__init__.py": "",
            "nets/deep/blocks.py": "where = 'deep'",
            "nets/json/weights.txt": "",
            "nets/old.py": """
                import json, layers, deep.blocks, deep.blocks as blocks
                from deep.blocks import where
                print layers.where, deep.blocks.where, blocks.__name__, where, json.dumps(1)
            """,
            "nets/new.py": """
                from __future__ import absolute_import
                import layers
                print layers.where
            """,
        }
    )
    assert output("--python2", "train.py") == "nets deep nets.deep.blocks deep 1\ntop"


def test_a_script_beside_an_init_file_is_not_in_a_package():
    write({"__init__.py": "", "train.py": "import model\nprint model.__name__", "model.py": ""})
    assert output("--python2", "train.py") == "model"


def test_an_own_module_wins_over_an_old_standard_name():
    write({"train.py": "import commands\nprint commands.MINE", "commands.py": "MINE = 1"})
    assert output("--python2", "train.py") == "1"


def test_the_declared_encoding_is_used():
    Path("old.py").write_bytes(b"# coding: latin-1\r\nprint ord(u'\xe9')\r\n")
    assert output("--python2", "old.py") == "233"


def test_a_traceback_shows_the_users_lines_and_none_of_the_translators():
    write(
        {
            "train.py": "print 1\nimport model",
            "model.py": "def f((a, b)):\n  print a / b\nf((1, 0))",
        }
    )
    errors = run("--python2", "train.py").stderr
    frames = [line.rpartition("/")[2] for line in errors.splitlines() if "File " in line]
    assert frames == [
        'train.py", line 2, in <module>',
        'model.py", line 3, in <module>',
        'model.py", line 2, in f',
    ]
    assert "print a / b" in errors


def test_modules_get_their_removed_names_back():
    write(
        {
            "old.py": """
            import operator, string, sys, urllib
            from itertools import izip
            reload(sys)
            sys.setdefaultencoding("utf-8")
            print list(izip("a", "b")), string.join(string.split("a b"), "-"), urllib.quote("a b"),
            print sys.maxint > 2**30, operator.div(7, 2)
            """
        }
    )
    assert output("--python2", "old.py") == "[('a', 'b')] a-b a%20b True 3"


def test_without_the_flag_a_python2_error_ends_with_advice():
    write({"train.py": "import model", "model.py": "print 'a'"})
    process = run("train.py")
    assert process.returncode == 1
    assert "--python2" in process.stderr.splitlines()[-1]


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_replaced_stream_needs_no_flush(stream):
    source = """
        import sys
        class Tee:
            def write(self, text): sys.__stdout__.write(text)
        sys.STREAM = Tee()
        print >>sys.STREAM, "done"
    """
    write({"tee.py": source.replace("STREAM", stream)})
    assert output("--python2", "tee.py") == "done"
