"""`VocabularyProcessor` and `ByteProcessor`: documents as arrays of ids of one length."""

from __future__ import annotations

import pickle
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from tf1compat.shims._core import Alias

from .categorical_vocabulary import CategoricalVocabulary

__all__ = ["TOKENIZER_RE", "ByteProcessor", "VocabularyProcessor", "tokenizer"]

_NAME = "tensorflow.contrib.learn.python.learn.preprocessing.text"

# A run of capitals, a capitalised word before another, or any other word.
TOKENIZER_RE = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z][a-z]+(?=[A-Z])|[\'\w\-]+", re.UNICODE)


def tokenizer(iterator: Iterable[str]) -> Iterator[list[str]]:
    """The words of each document."""
    return (TOKENIZER_RE.findall(document) for document in iterator)


# Pickles name functions, classes and attributes. With TF 1.15's, each reads the other's files.
tokenizer.__module__ = _NAME


class VocabularyProcessor:
    """Maps documents to word ids, cut or padded with zeros to `max_document_length`.

    Args:
        max_document_length: The length of each array.
        min_frequency: `fit` drops the words that occur no more often than this.
        vocabulary: A `CategoricalVocabulary` to start from.
        tokenizer_fn: Maps an iterable of documents to one of lists of words.
    """

    __module__ = _NAME

    def __init__(
        self,
        max_document_length: int,
        min_frequency: int = 0,
        vocabulary: CategoricalVocabulary | None = None,
        tokenizer_fn: Callable[[Any], Iterable[Any]] | None = None,
    ) -> None:
        self.max_document_length = max_document_length
        self.min_frequency = min_frequency
        self.vocabulary_ = vocabulary or CategoricalVocabulary()
        self._tokenizer = tokenizer_fn or tokenizer

    def fit(self, raw_documents: Iterable[Any], unused_y: Any = None) -> VocabularyProcessor:
        """Learns the words of the documents, and freezes the vocabulary."""
        for words in self._tokenizer(raw_documents):
            for word in words:
                self.vocabulary_.add(word)
        if self.min_frequency > 0:
            self.vocabulary_.trim(self.min_frequency)
        self.vocabulary_.freeze()
        return self

    def fit_transform(self, raw_documents: Any, unused_y: Any = None) -> Iterator[np.ndarray]:
        """`fit`, then `transform`."""
        return self.fit(raw_documents).transform(raw_documents)

    def transform(self, raw_documents: Iterable[Any]) -> Iterator[np.ndarray]:
        """An int64 array for each document."""
        for words in self._tokenizer(raw_documents):
            ids = np.zeros(self.max_document_length, np.int64)
            for index, word in zip(range(len(ids)), words, strict=False):
                ids[index] = self.vocabulary_.get(word)
            yield ids

    def reverse(self, documents: Iterable[Iterable[int]]) -> Iterator[str]:
        """The words of each array, joined by spaces."""
        return (" ".join(map(self.vocabulary_.reverse, ids)) for ids in documents)

    def save(self, filename: str) -> None:
        """Pickles the processor, in a protocol that the Python of TF 1.15 reads too."""
        with tf.gfile.Open(filename, "wb") as file:
            file.write(pickle.dumps(self, protocol=3))

    @classmethod
    def restore(cls, filename: str) -> VocabularyProcessor:
        """Loads a saved processor. As with any pickle, the file must be one that you trust."""
        with tf.gfile.Open(filename, "rb") as file:
            # The encoding applies to the words in a file of Python 2's.
            return pickle.loads(file.read(), encoding="utf-8")


class ByteProcessor:
    """Maps documents to their UTF-8 bytes, cut or padded with zeros to `max_document_length`."""

    def __init__(self, max_document_length: int) -> None:
        self.max_document_length = max_document_length

    def fit(self, x: Any) -> None:
        """Does nothing: bytes need no vocabulary."""

    def fit_transform(self, x: Iterable[str | bytes]) -> Iterator[np.ndarray]:
        """The same as `transform`."""
        return self.transform(x)

    def transform(self, x: Iterable[str | bytes]) -> Iterator[np.ndarray]:
        """A uint8 array for each document."""
        length = self.max_document_length
        for document in x:
            yield np.array(list(tf.compat.as_bytes(document)[:length].ljust(length, b"\0")), "u1")

    def reverse(self, x: Iterable[Sequence[int]]) -> Iterator[str]:
        """The text of each array."""
        return (np.asarray(row, np.uint8).tobytes().decode().rstrip("\0") for row in x)


SHIMS = [Alias(_NAME, __name__, "tf.keras.layers.TextVectorization")]
