"""Runs the user's Python 2 modules on Python 3, translating them in memory.

    source ──► syntax ──► Python 3 tree ──► semantics ──► code, run with Python 2's builtins

The entry point is `install`, which applies that to each module that the user's code imports.
`Python2Loader` does it for one file. Translated code calls `operations` where the meaning depends
on a value's type, and sees the standard library through `stdlib`.
"""

from tf1compat._python2.diagnosis import cause_of, suggest_flag
from tf1compat._python2.importer import Python2Loader, install, translate
from tf1compat._python2.stdlib import restore_names

__all__ = ["Python2Loader", "cause_of", "install", "restore_names", "suggest_flag", "translate"]
