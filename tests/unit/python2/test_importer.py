from tests.launching import write


def test_execfile_translates_too(python2):
    write({"settings.py": "half = 5L / 2"})
    assert python2("execfile('settings.py')")["half"] == 2
