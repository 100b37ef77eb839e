"""The methods that ElementTree dropped in Python 3.9. Readers of VOC annotations call them."""

from typing import Any

from tf1compat.shims._calls import method

_NAME = "xml.etree.ElementTree"


def getchildren(element: Any) -> list[Any]:
    """The element's children."""
    return list(element)


def getiterator(element: Any, tag: str | None = None) -> list[Any]:
    """The element and all those under it, or only those with `tag`."""
    return list(element.iter(tag))


SHIMS = [
    method(f"{_NAME}.Element.getchildren", getchildren, "list(element)"),
    method(f"{_NAME}.Element.getiterator", getiterator, "Element.iter"),
    method(f"{_NAME}.ElementTree.getiterator", getiterator, "ElementTree.iter"),
]
