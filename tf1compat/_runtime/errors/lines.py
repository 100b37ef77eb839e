"""Advice on a line of text that does not parse, from the line and the start of its file."""

from __future__ import annotations

import csv
import dataclasses
import re
from collections.abc import Sequence

import tensorflow.compat.v2 as tf

# A header lies within so many lines of the start of its file.
HEAD_LINES = 20

_SEPARATORS = {";": "semicolons", "\t": "tabs", ",": "commas", "|": "bars", " ": "spaces"}
_MISSING = re.compile(r"#?n[/.]?a\.?|nan|null|none|nil|missing|unknown|\\n|#\S+[!?]|[-?.]+", re.I)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?(inf|infinity|nan)", re.I)
_INTEGER = re.compile(r"-?\d+")
_HAS_SEPARATORS = re.compile(r"[-+]?\d+([,.' \u00a0\u202f]\d+)+")
_HAS_UNIT = re.compile(r"-?[$€£¥] ?-?[\d,.]+|-?[\d,.]+ ?[%$€£¥]")
_BOOLEANS = {"true", "false", "yes", "no"}


def advice(line: bytes, number: int, head: Sequence[bytes], parser: tf.Operation | None) -> str:
    """What is wrong with a line, and what to do about it. Empty if nothing shows the cause.

    Args:
        line: The line.
        number: Its position in the file, from 1.
        head: The first `HEAD_LINES` lines of the file.
        parser: The DecodeCSV op that failed on it, if one did.
    """
    if line.startswith((b"\xff\xfe", b"\xfe\xff")) or line.count(b"\0") > len(line) / 4:
        return "The file looks like UTF-16; save it as UTF-8."
    if b"\r" in line:
        return "The file has a bare carriage return (CR) there; save it with LF or CRLF line ends."
    text, start = _decode(line), [*map(_decode, head)]
    table = _Table.of(parser) if parser else None
    if table and (skip := table.header_advice(number, start)):
        return skip
    if line.startswith(b"\xef\xbb\xbf"):
        return "The line starts with a byte order mark; save the file as UTF-8 without one."
    if not text.strip():
        return "The line is blank; remove it."
    if text.strip() == "\x1a":
        return "The line is a DOS end-of-file mark; remove it."
    if table and text in start[: number - 1]:
        return "The line repeats the header, as in files that were joined; remove it."
    return table.advice(text, start) if table else ""


def _decode(line: bytes) -> str:
    return line.decode("utf-8-sig", errors="backslashreplace")


@dataclasses.dataclass(frozen=True)
class _Column:
    index: int
    dtype: tf.DType
    is_required: bool


@dataclasses.dataclass(frozen=True)
class _Table:
    """What a DecodeCSV op expects of a line."""

    columns: tuple[_Column, ...]
    delimiter: str
    uses_quotes: bool
    na_value: str
    takes_all: bool

    @classmethod
    def of(cls, op: tf.Operation) -> _Table:
        selected = op.get_attr("select_cols")
        columns = tuple(
            _Column(selected[at] if selected else at, t.dtype, t.shape.num_elements() == 0)
            for at, t in enumerate(op.inputs[1:])
        )
        delimiter, na_value = (_decode(op.get_attr(name)) for name in ("field_delim", "na_value"))
        return cls(columns, delimiter, op.get_attr("use_quote_delim"), na_value, not selected)

    @property
    def width(self) -> int:
        return self.columns[-1].index + 1

    def fields(self, line: str) -> list[str]:
        if not self.uses_quotes:
            return line.split(self.delimiter)
        return next(csv.reader([line], delimiter=self.delimiter), [])

    def _has_width(self, fields: Sequence[str]) -> bool:
        return len(fields) == self.width if self.takes_all else len(fields) >= self.width

    def _numbers(self, line: str) -> list[str] | None:
        """The fields that should be numbers, or None if the line has too many or too few."""
        fields = self.fields(line)
        if not self._has_width(fields):
            return None
        return [fields[c.index].strip() for c in self.columns if c.dtype != tf.string]

    def _is_data(self, line: str) -> bool:
        numbers = self._numbers(line)
        if numbers == []:  # A table of text: only its width tells.
            return True
        return any(_NUMBER.fullmatch(f) or _HAS_SEPARATORS.fullmatch(f) for f in numbers or ())

    def _is_header(self, line: str) -> bool:
        names = [field for field in self._numbers(line) or () if field]
        return bool(names) and not any(map(_is_value, names))

    def header_advice(self, number: int, head: Sequence[str]) -> str:
        """Advice for a line above the first row of data, if a header or titles stand there."""
        above = next((at for at, line in enumerate(head) if self._is_data(line)), 0)
        if number > above:
            return ""
        is_text = self._numbers(head[above]) == []
        for line in head[:above]:
            is_title = sum(map(bool, self.fields(line))) <= 1 and not self._other_separator(line)
            if self.width == 1 and line.strip() and _is_value(line.strip()):
                return ""
            if not (self._is_header(line) or is_title or line.startswith("#")):
                return ""
        if not any(map(str.strip, head[number - 1 : above])):
            return ""
        remedy = f"pass skip_header_lines={above} to TextLineReader"
        more = f", or {above + 1} if a header follows" if is_text else ""
        return f"The data starts at line {above + 1}: {remedy}{more}."

    def _other_separator(self, line: str) -> str | None:
        for mark in _SEPARATORS.keys() - {self.delimiter, " "}:
            if len(dataclasses.replace(self, delimiter=mark).fields(line)) == self.width > 1:
                return mark
        return None

    def advice(self, line: str, head: Sequence[str]) -> str:
        """Advice for a line that should be a row of data."""
        fields = self.fields(line)
        if self.uses_quotes and self._matches(line, last='"(?:[^"]|"")*'):
            return "A quoted field runs over the end of the line, which TextLineReader cannot read."
        # Decimal commas can give a line that semicolons separate the right number of fields.
        if not self._has_width(fields) or all(map(self._other_separator, {line, *head} - {""})):
            return self._width_advice(line, fields)
        if self.uses_quotes and not self._matches(line):
            return (
                "A field has a quote that does not enclose it. Remove any spaces around quoted "
                "fields, double the quotes inside them, or pass use_quote_delim=False."
            )
        for column in self.columns:
            if fault := self._field_advice(column, fields[column.index], head):
                return f"Field {column.index} {fault}"
        return ""

    def _matches(self, line: str, last: str | None = None) -> bool:
        """Whether the line's quotes enclose whole fields. `last` is a pattern for the last one."""
        mark = re.escape(self.delimiter)
        field = rf'(?:"(?:[^"]|"")*"|[^"{mark}]*)'
        return bool(re.fullmatch(rf"(?:{field}{mark})*{last or field}", line))

    def _width_advice(self, line: str, fields: Sequence[str]) -> str:
        is_spaced = len(fields) == 1 and line.count(" ") == self.width - 1 > 0
        if mark := self._other_separator(line) or (is_spaced and " "):
            return f"It is separated by {_SEPARATORS[mark]}: pass field_delim={mark!r}."
        extra = fields[self.width :]
        if extra and not any(extra):
            return (
                f"It ends with {len(extra)} more separator{'s' * (len(extra) > 1)} than it needs: "
                f"remove that, or pass select_cols=list(range({self.width}))."
            )
        if line.startswith("#"):
            return "It is a comment, which decode_csv does not skip; remove it."
        return f"Its number of fields is {len(fields)}, and decode_csv expects {self.width}."

    def _field_advice(self, column: _Column, field: str, head: Sequence[str]) -> str:
        if field in ("", self.na_value):
            return "is empty, and record_defaults gives it no default." * column.is_required
        value, dtype = field.strip(), column.dtype
        if dtype == tf.string or (dtype.is_floating and _NUMBER.fullmatch(value)):
            return ""
        holds = f"holds {field!r}"
        if _INTEGER.fullmatch(value):
            is_fine = dtype.min <= int(value) <= dtype.max
            return "" if is_fine else f"{holds}, which is beyond {dtype.name}: use a wider type."
        if _MISSING.fullmatch(value) or not value:
            needs = ", and give the column a default" * column.is_required
            return f"{holds}. If that marks a missing value, pass na_value={field!r}{needs}."
        if _NUMBER.fullmatch(value):
            return f"{holds}, but its default is an integer: make the default a float."
        if _HAS_SEPARATORS.fullmatch(value):
            return f"{holds}. Save numbers with no thousands separator, and with a decimal point."
        if _HAS_UNIT.fullmatch(value):
            return f"{holds}. Save the column as plain numbers, with no currency or percent sign."
        others = [row[column.index] for row in map(self.fields, head) if self._has_width(row)]
        if any(_NUMBER.fullmatch(other.strip()) for other in others):
            return f"{holds}, where other lines have a number: correct the line, or remove it."
        return f"{holds}. If the column is text, give it a string default."


def _is_value(field: str) -> bool:
    """Whether a field that should be a number is more likely a bad value than a column's name."""
    is_numeric = not re.search(r"[^\W\d]", field) or _NUMBER.fullmatch(field)
    return bool(is_numeric or _MISSING.fullmatch(field)) or field.lower() in _BOOLEANS
