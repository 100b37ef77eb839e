"""The method that `HTMLParser` lost in Python 3.9."""

import html

from tf1compat.shims._calls import method

SHIMS = [method("html.parser.HTMLParser.unescape", lambda _, s: html.unescape(s), "html.unescape")]
