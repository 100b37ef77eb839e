"""Python 2's standard library: renamed modules, and names that other modules have lost."""

from __future__ import annotations

import functools
import importlib
import io
import itertools
import operator
import os
import pickle
import string
import sys
import types
import urllib.parse
from collections.abc import Iterator
from typing import IO, Any

from tf1compat._python2 import operations

# Old name: the modules that now hold its contents.
RENAMED = {
    "BaseHTTPServer": ("http.server",),
    "ConfigParser": ("configparser",),
    "Cookie": ("http.cookies",),
    "HTMLParser": ("html.parser",),
    "Queue": ("queue",),
    "SimpleHTTPServer": ("http.server",),
    "SocketServer": ("socketserver",),
    "StringIO": ("io",),
    "Tkinter": ("tkinter",),
    "UserDict": ("collections",),
    "UserList": ("collections",),
    "UserString": ("collections",),
    "__builtin__": ("builtins",),
    "cPickle": ("pickle",),
    "cStringIO": ("io",),
    "commands": ("subprocess",),
    "cookielib": ("http.cookiejar",),
    "copy_reg": ("copyreg",),
    "htmlentitydefs": ("html.entities",),
    "httplib": ("http.client",),
    "pickle": ("pickle",),
    "repr": ("reprlib",),
    "thread": ("_thread",),
    "tkFileDialog": ("tkinter.filedialog",),
    "tkMessageBox": ("tkinter.messagebox",),
    "urllib2": ("urllib.request", "urllib.error", "urllib.parse"),
    "urlparse": ("urllib.parse",),
    "xmlrpclib": ("xmlrpc.client",),
}


@functools.cache
def renamed_module(name: str) -> types.ModuleType:
    """The module that Python 2 knew by this key of `RENAMED`."""
    sources = [importlib.import_module(source) for source in RENAMED[name]]
    if len(sources) == 1 and name not in _REPLACED:
        return sources[0]
    module = types.ModuleType(name)
    for source in reversed(sources):
        vars(module).update({key: value for key, value in vars(source).items() if key[0] != "_"})
    vars(module).update(_REPLACED.get(name, {}))
    return module


def restore_names() -> None:
    """Puts removed names back into the modules that kept their own. Nothing is replaced."""
    for module, names in _removed_names().items():
        for name, value in names.items():
            vars(module).setdefault(name, value)


def is_restored(name: str) -> bool:
    """Whether `restore_names` covers a dotted name, such as "sys.maxint"."""
    owner, _, attribute = name.partition(".")
    return attribute in _removed_names().get(sys.modules.get(owner), ())


@functools.cache
def _removed_names() -> dict[Any, dict[str, Any]]:
    request = importlib.import_module("urllib.request")
    return {
        itertools: {
            "ifilter": filter,
            "ifilterfalse": itertools.filterfalse,
            "imap": map,
            "izip": zip,
            "izip_longest": itertools.zip_longest,
        },
        operator: {"div": operations.divide},
        os: {"getcwdu": os.getcwd},
        string: {
            "letters": string.ascii_letters,
            "lowercase": string.ascii_lowercase,
            "uppercase": string.ascii_uppercase,
            "join": lambda words, sep=" ": sep.join(words),
            **_take(str, "lower", "maketrans", "replace", "split", "strip", "upper", "zfill"),
        },
        sys: {"maxint": sys.maxsize, "setdefaultencoding": _set_default_encoding},
        urllib: {
            **_take(urllib.parse, "quote", "quote_plus", "unquote", "unquote_plus", "urlencode"),
            **_take(request, "pathname2url", "url2pathname", "urlopen", "urlretrieve"),
        },
    }


def _take(owner: object, *names: str) -> dict[str, Any]:
    return {name: getattr(owner, name) for name in names}


def _set_default_encoding(encoding: str) -> None:
    if encoding.lower().replace("-", "").replace("_", "") != "utf8":
        raise ValueError(f"Python 3's default encoding is always UTF-8; it cannot be {encoding!r}")


def _binary(file: IO) -> IO:
    """Python 2 made no difference between text and binary files, so pickles used either."""
    return file.buffer if isinstance(file, io.TextIOWrapper) else file


def _dump(obj: Any, file: IO, *args: Any, **kwargs: Any) -> None:
    pickle.dump(obj, _binary(file), *args, **kwargs)


# Latin-1 is the one encoding that reads both the strings and the NumPy arrays of an old pickle.
def _load(file: IO, *, encoding: str = "latin1", **kwargs: Any) -> Any:
    return pickle.load(_binary(file), encoding=encoding, **kwargs)


def _loads(data: str | bytes, *, encoding: str = "latin1", **kwargs: Any) -> Any:
    data = data.encode("latin1") if isinstance(data, str) else data
    return pickle.loads(data, encoding=encoding, **kwargs)


class StringIO:
    """A file in memory that holds text or bytes, whichever it is given first."""

    def __init__(self, buf: str | bytes = "") -> None:
        self._file: IO = io.StringIO(buf) if isinstance(buf, str) else io.BytesIO(buf)

    def write(self, data: str | bytes) -> int:
        is_unused = isinstance(self._file, io.StringIO) and not self._file.tell()
        if is_unused and not isinstance(data, str) and not self.getvalue():
            self._file = io.BytesIO()
        return self._file.write(data)

    def __iter__(self) -> Iterator:
        return iter(self._file)

    def __getattr__(self, name: str) -> Any:
        return getattr(super().__getattribute__("_file"), name)


_PICKLE = {"dump": _dump, "load": _load, "loads": _loads}
_REPLACED: dict[str, dict[str, Any]] = {
    "StringIO": {"StringIO": StringIO},
    "cPickle": _PICKLE,
    "cStringIO": {"StringIO": StringIO},
    "pickle": _PICKLE,
}
