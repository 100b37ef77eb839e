"""Which files are read, and what becomes of those that cannot be."""

import json
import os
from pathlib import Path

from tests.unit.doctor.projects import examine, found


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "import absent"}, *code]})


def test_a_notebook_is_one_program_with_ipythons_lines_left_out():
    cells = [
        "%matplotlib inline\nimport tensorflow as tf\nnames = !ls \\\n  -l",
        "%%bash\nimport absent",
        "def (",
        "x = (5\n% 2)\ntf.absent()",
        "print 'a'",
    ]
    report = examine({"demo.ipynb": notebook(*cells)})
    assert [(f.id, f.severity, f.cell, f.line) for f in report.findings] == [
        ("unparsable", "blocker", 4, 1),
        ("no-shim", "blocker", 5, 3),
        ("python2", "blocker", 6, 1),
    ]
    assert "%load_ext tf1compat" in report.commands[-1]


def test_a_file_that_cannot_be_parsed_is_reported_and_the_others_are_still_read():
    Path("binary.py").write_bytes(b"\xff\x00")
    Path("link.py").symlink_to("nowhere")
    os.mkfifo("pipe.py")
    report = examine({"bad.ipynb": "[1]", "bad.py": "x = 1\ndef (", "train.py": "import absent"})
    unparsable = [finding.file for finding in report.findings if finding.id == "unparsable"]
    assert unparsable == ["bad.ipynb", "bad.py", "binary.py", "link.py", "pipe.py"]
    assert report.findings[-1].id == "not-installed"


def test_it_blocks_only_the_scripts_that_import_it():
    assert found({"bad.py": "def (", "train.py": "print(1)"}) == ["note unparsable bad.py:1"]
    assert found("import bad") == ["blocker unparsable bad.py:1"]


def test_environments_and_installed_libraries_are_skipped():
    others = ("env/lib/a.py", "conda/a.py", ".git/a.py", "vendor/library.py")
    files = dict.fromkeys(others, "import absent")
    files |= {"env/pyvenv.cfg": "", "conda/conda-meta/history": "", "train.py": "import library"}
    report = examine({**files, "vendor/library-1.dist-info/RECORD": "library.py,,"})
    assert (report.files, report.findings) == (1, [])
