import io
import re

import tensorflow as tf

from tests.parity.outcomes import drain
from tests.parity.pipelines import indices
from tf1compat._cli import render
from tf1compat._cli.json_report import as_json


def report_with(text):
    drain(tf.train.shuffle_batch([indices(4) * 2], 2, 8, 4))
    written = as_json()
    written["pipelines"][0]["location"] = text
    written["unimplemented"] = [{"name": "tensorflow.gone", "location": "a.py:1", "advice": ""}]
    return written | {"shims": [{"name": "numpy.int", "replacement": "int"}]}


def test_the_tree_shows_stages_shapes_lines_passes_and_shims():
    render.print_tree(report_with("[bold]a\x1b[0m.py:3"), out := io.StringIO())
    tree = out.getvalue()
    assert tree.startswith("queue 'shuffle_batch' on tf.data  [bold]a?[0m.py:3\n")
    assert re.search(r"ShuffleChunks  pool of 8  int32\[\?\]  \S*test_render.py:\d+", tree)
    assert re.search(r"passes: .*vectorize", tree)
    assert "tensorflow.gone  a.py:1" in tree
    assert "numpy.int  -> int" in tree


def test_names_stay_text_in_a_diagram():
    diagram = render.as_mermaid(report_with('a"]\nclick n0 call x() <b>`;#.py'))
    header, *lines = diagram.splitlines()
    assert header == "flowchart TD"
    node, edge = r'  n\d+\["([^"<>`\[\]]|<br/>)*"\]', r"  n\d+ --> n\d+"
    assert [line for line in lines if not re.fullmatch(f"{node}|{edge}", line)] == []
    assert "a#34;#93;#10;click" in diagram
