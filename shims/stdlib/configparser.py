"""The names that `configparser` dropped in Python 3.12."""

from tf1compat.shims._calls import renamed_methods
from tf1compat.shims._core import moved

SHIMS = [
    *moved("configparser", "configparser", "SafeConfigParser=ConfigParser"),
    *renamed_methods("configparser.RawConfigParser", readfp="read_file"),
]
