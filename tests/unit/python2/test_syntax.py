import traceback

import pytest


@pytest.mark.parametrize(
    ("source", "printed"),
    [
        ("print 'a', 1", "a 1\n"),
        ("print", "\n"),
        ("print 'a',\nprint 'b'", "a b\n"),
        ("print ('%d') % 3", "3\n"),
        ("print (1, 2)", "(1, 2)\n"),
        ("import sys; print >>sys.stdout, 'a'", "a\n"),
        ("from __future__ import print_function\nprint(1, 2, 010, sep='-')", "1-2-8\n"),
        ("print `1`, 1 <> 2, 0755, 10L, 0xFFL, 010L, 01.5", "1 True 493 10 255 8 1.5\n"),
        (r"print ur'\d\u00e9', 'C:\users\New\\u', u'\u00e9'", "\\dé C:\\users\\New\\u é\n"),
        ("exec 'x = 4' in globals()\nprint x", "4\n"),
        ("print [x for x in 1, 2]", "[1, 2]\n"),
        ("def f(a, (b, c)): return a + b + c\nprint f(1, (2, 3))", "6\n"),
        ("print (lambda (a, b): a - b)((5, 3))", "2\n"),
        ("try: raise KeyError, 'k'\nexcept (OSError, KeyError), e: print e.args", "('k',)\n"),
        ("if 1:\n\tprint 1\n        print 2\n\tif 1:\n\t    print '\t'", "1\n2\n\t\n"),
    ],
)
def test_old_syntax_prints_what_it_did(python2, capsys, source, printed):
    python2(source)
    assert capsys.readouterr().out == printed


@pytest.mark.parametrize("line", ["f'{1}'", "y: int = 1", "print(1, end='')", "def f(*, a): pass"])
def test_a_file_that_needs_python3_is_left_alone(python2, line):
    assert python2(f"{line}\nx = 1 / 2")["x"] == 0.5


@pytest.mark.parametrize(
    "before",
    [
        "def f((a, b),\n      (c, d)):\n    '''Doc\n    string.'''\n    return a",
        "try: pass\nexcept KeyError, (a, b):\n    pass",
        "print >>None, \\\n    'a', \\\n    '''b\n    c''',",
        "def f():\n    raise KeyError, (\n        1,\n        2), \\\n        None",
        "f = lambda (a,\n    b): a\n\n# comment\n",
        "exec '''\n1\n''' in \\\n    {}",
    ],
)
def test_a_traceback_keeps_the_users_line(python2, before):
    with pytest.raises(ZeroDivisionError) as caught:
        python2(f"{before}\nprint 1 % 0")
    frame = traceback.extract_tb(caught.tb)[-1]
    assert (frame.lineno, frame.line) == (before.count("\n") + 2, "print 1 % 0")


@pytest.mark.parametrize("bad", ["x = = 1", "x = (1,", "f(a=1, 2)", "if 1:\n    a\n  b"])
def test_a_real_syntax_error_names_the_users_line(python2, bad):
    with pytest.raises(SyntaxError, match="read as Python 2") as caught:
        python2(f"def f((a, b)):\n    print a\n{bad}\n")
    assert caught.value.filename.endswith("old.py")
    assert caught.value.lineno == 3 + bad.count("\n")
    assert caught.value.text == bad.splitlines()[-1]
