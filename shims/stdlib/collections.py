"""The abstract classes that `collections` has dropped."""

from tf1compat.shims._core import moved

_ABSTRACT_CLASSES = """AsyncGenerator AsyncIterable AsyncIterator Awaitable Callable Collection
    Container Coroutine Generator Hashable ItemsView Iterable Iterator KeysView Mapping MappingView
    MutableMapping MutableSequence MutableSet Reversible Sequence Set Sized ValuesView"""

SHIMS = moved("collections", "collections.abc", _ABSTRACT_CLASSES)
