"""`cgi.escape`, which Python 3.8 removed. Python 3.13 removed the module."""

import html

from tf1compat.shims._core import Alias, Package


def escape(s: str, quote: bool = False) -> str:
    """Escapes text for HTML. `quote` adds double quotes, but not single ones."""
    escaped = html.escape(s, quote=False)
    return escaped.replace('"', "&quot;") if quote else escaped


SHIMS = [Package("cgi", [], "html or email.message"), Alias("cgi.escape", escape, "html.escape")]
