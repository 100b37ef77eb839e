import pytest

from tests.launching import run, write


@pytest.mark.parametrize(
    "source", ["print 'a'", "import model", "xrange(1)", "import cPickle", "{}.iteritems()"]
)
def test_a_python2_error_suggests_the_flag(source):
    write({"train.py": source, "model.py": "try: pass\nexcept KeyError, e: print e"})
    process = run("train.py")
    assert process.returncode == 1
    assert "--python2" in process.stderr.splitlines()[-1]


@pytest.mark.parametrize("source", ["x = = 1", "return", "absent", "import absent", "[].has_key"])
def test_other_errors_do_not(source):
    write({"train.py": source})
    process = run("train.py")
    assert process.returncode == 1
    assert "--python2" not in process.stderr
