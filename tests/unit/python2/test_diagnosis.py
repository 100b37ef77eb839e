import runpy

import pytest

from tests.launching import write
from tf1compat._python2 import suggest_flag


def advice_for(source):
    write({"train.py": source})
    with pytest.raises((SyntaxError, NameError, ImportError, AttributeError)) as raised:
        runpy.run_path("train.py")
    return suggest_flag(raised.value)


@pytest.mark.parametrize(
    "source",
    ["print 'a'", "try: pass\nexcept KeyError, e: 1", "xrange(1)", "import cPickle", "{}.has_key"],
)
def test_a_python2_error_suggests_the_flag(source):
    assert "--python2" in advice_for(source)


@pytest.mark.parametrize("source", ["x = = 1", "return", "absent", "import absent", "[].has_key"])
def test_other_errors_do_not(source):
    assert advice_for(source) is None
