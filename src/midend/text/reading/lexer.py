"""A cursor over the bytes of a module's text, one token at a time.

The current token is `kind`, with its spelling in `word` or its value in `number`. Punctuation has its
character code as its kind. Nothing is allocated for punctuation, numbers or strings.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Final

from midend.support.integers import from_decimal
from midend.text.diagnostics import SourceError, error_at
from midend.text.limits import MOST_DIGITS

if TYPE_CHECKING:
    from mypy_extensions import i64

END: Final = 256
WORD: Final = 257  # A keyword or a type's name.
LABEL: Final = 258  # `name:`, which also introduces a field.
INTEGER: Final = 259
FLOAT: Final = 260
STRING: Final = 261
METADATA_NAME: Final = 262
METADATA_NUMBER: Final = 263
GROUP_NUMBER: Final = 264
RECORD_NAME: Final = 265
COMDAT_NAME: Final = 266
ELLIPSIS: Final = 267
# These have a name in `word`, or an empty `word` and their `number`. So has LABEL.
LOCAL: Final = 268
GLOBAL: Final = 269

EXCLAMATION: Final = 33
OPEN_PARENTHESIS: Final = 40
CLOSE_PARENTHESIS: Final = 41
STAR: Final = 42
COMMA: Final = 44
COLON: Final = 58
LESS: Final = 60
EQUALS: Final = 61
GREATER: Final = 62
OPEN_BRACKET: Final = 91
CLOSE_BRACKET: Final = 93
CARET: Final = 94
OPEN_BRACE: Final = 123
BAR: Final = 124
CLOSE_BRACE: Final = 125

_QUOTE: Final = 34
_HASH: Final = 35
_DOLLAR: Final = 36
_PERCENT: Final = 37
_PLUS: Final = 43
_MINUS: Final = 45
_DOT: Final = 46
_SLASH: Final = 47
_ZERO: Final = 48
_NINE: Final = 57
_SEMICOLON: Final = 59
_AT: Final = 64
_BACKSLASH: Final = 92

# Classes of characters. The order matters: a name continues while the class is at least _NAME_MARK.
_OTHER: Final = 0
_SPACE: Final = 1
_PUNCTUATION: Final = 2
_NAME_MARK: Final = 3
_DIGIT: Final = 4
_LETTER: Final = 5


def _classify(character: str) -> int:
    if character in " \t\r\n":
        return _SPACE
    if character in "()*,:<=>[]^{|}":
        return _PUNCTUATION
    if character in "-$.":
        return _NAME_MARK
    if "0" <= character <= "9":
        return _DIGIT
    return _LETTER if character == "_" or (character.isascii() and character.isalpha()) else _OTHER


_CLASSES: Final = bytes([_classify(chr(code)) for code in range(256)])
_HEX_DIGITS: Final = "0123456789abcdefABCDEF"
_HEXADECIMAL: Final = bytes([int(chr(code), 16) if chr(code) in _HEX_DIGITS else 16 for code in range(256)])
_BYTES: Final[list[bytes]] = [bytes([code]) for code in range(256)]
_UP_TO_BRACE: Final = re.compile(r"""(?:[^{}";/]++|;[^\r\n]*+|"[^"]*+"|/\*(?s:.*?)(?:\*/|\Z)|/)*+""")


def _stray_character(data: bytes) -> str:
    import unicodedata

    character = data.decode("utf-8", "replace")[0]
    if character == "\x1b":
        return "unexpected escape character; was this saved with a terminal's colour codes?"
    if character.isascii():
        return f"unexpected character {character!r}"
    name = unicodedata.name(character, "").lower()
    return f"unexpected character U+{format(ord(character), '04X')} ({name}); only ASCII may stand outside quotes"


def decode_name(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def unescape(data: bytes) -> bytes:
    """Undo `\\\\` and `\\XX`. Any other backslash stands for itself."""
    position: i64 = data.find(b"\\")
    if position < 0:
        return data
    size: i64 = len(data)
    parts: list[bytes] = []
    copied: i64 = 0
    while 0 <= position < size - 1:
        following = position + 1
        if data[following] == _BACKSLASH:
            parts.append(data[copied:following])
            copied = following = position + 2
        elif position + 2 < size:
            code: i64 = _HEXADECIMAL[data[following]] * 16 + _HEXADECIMAL[data[position + 2]]
            if code < 256 and _HEXADECIMAL[data[position + 2]] < 16:
                parts.append(data[copied:position])
                parts.append(_BYTES[code])
                copied = following = position + 3
        position = (
            following if following < size and data[following] == _BACKSLASH else data.find(b"\\", following)
        )
    parts.append(data[copied:])
    return b"".join(parts)


class Lexer:
    def __init__(self, data: bytes, filename: str) -> None:
        self.filename = filename
        self.size: i64 = len(data)
        # The padding stops every scan, so that none needs to test for the end.
        self.data = data + b"\n\0\0"
        # The same positions as `data`. Slicing this one gives a string in one step.
        self.text = self.data.decode("latin-1")
        self.has_returns = "\r" in self.text
        self.previous_end: i64 = 0
        self.start: i64 = 0
        self.end: i64 = 0
        self.kind: i64 = END
        self.word = ""
        self.number = 0

    def error(self, message: str, position: int = -1) -> SourceError:
        """An error to raise, at the current token unless a position is given."""
        where: int = self.start if position < 0 else position
        return error_at(self.data[: self.size], self.filename, where, message)

    def seek(self, position: i64) -> None:
        self.end = position
        self.advance()

    def advance(self) -> None:
        data = self.data
        classes = _CLASSES
        position = self.previous_end = self.end
        while True:
            character: i64 = data[position]
            group: i64 = classes[character]
            if group == _SPACE:
                position += 1
            elif character == _SEMICOLON:
                position = self._line_end(position)
            elif character == _SLASH and data[position + 1] == STAR:
                position = self._skip_comment(position)
            else:
                break
        self.start = position
        if group == _PUNCTUATION:
            self.kind = character
            self.end = position + 1
        elif group == _LETTER:
            end = position + 1
            while classes[data[end]] >= _NAME_MARK:
                end += 1
            self.word = self.text[position:end]
            if data[end] == COLON:
                self.kind = LABEL
                self.end = end + 1
            else:
                self.kind = WORD
                self.end = end
        elif character == _PERCENT:
            self._scan_variable(LOCAL)
        elif group == _DIGIT:
            self._scan_number()
        elif character == EXCLAMATION:
            self._scan_metadata()
        elif character == _AT:
            self._scan_variable(GLOBAL)
        else:
            self._scan_rare(character)

    def _line_end(self, position: i64) -> i64:
        end: i64 = self.text.find("\n", position)
        early: i64 = self.text.find("\r", position, end) if self.has_returns else -1
        return end if early < 0 else early

    def _skip_comment(self, position: i64) -> i64:
        end: i64 = self.text.find("*/", position + 2)
        if end < 0:
            raise self.error("unterminated comment", position)
        return end + 2

    def _name_end(self, position: i64) -> i64:
        data = self.data
        classes = _CLASSES
        while classes[data[position]] >= _NAME_MARK:
            position += 1
        return position

    def scan_digits(self, first: i64) -> i64:
        """Read decimal digits into `number`, and return where they end."""
        data = self.data
        position = first
        value: i64 = 0
        character: i64 = data[position]
        while _ZERO <= character <= _NINE:
            if position - first < 18:
                value = value * 10 + (character - _ZERO)
            position += 1
            character = data[position]
        if position - first <= 18:
            self.number = value
        elif position - first <= MOST_DIGITS:
            self.number = from_decimal(self.text[first:position])
        else:
            raise self.error(f"a number may have at most {MOST_DIGITS} digits")
        return position

    def _scan_variable(self, kind: i64) -> None:
        first = self.start + 1
        character: i64 = self.data[first]
        self.kind = kind
        if _ZERO <= character <= _NINE:
            self.end = self.scan_digits(first)
            self._be_numbered()
        elif character == _QUOTE:
            self.end = self._string_end(first)
            self.word = self._quoted_name(first)
            self.number = -1
        else:
            self.end = self._name_end(first)
            if self.end == first:
                raise self.error(f"expected a name after '{self.text[self.start]}'")
            self.word = self.text[first : self.end]

    def _be_numbered(self) -> None:
        self.word = ""
        if self.number >= 1 << 32:
            raise self.error("value number is too large")

    def _scan_metadata(self) -> None:
        first = self.start + 1
        data = self.data
        character: i64 = data[first]
        if _ZERO <= character <= _NINE:
            self.kind = METADATA_NUMBER
            self.end = self.scan_digits(first)
            return
        end = self._name_end(first)
        if data[end] == _BACKSLASH:
            while data[end] == _BACKSLASH:
                end = self._name_end(end + 1)
            self.kind = METADATA_NAME
            self.word = decode_name(unescape(data[first:end]))
        elif end > first:
            self.kind = METADATA_NAME
            self.word = self.text[first:end]
        else:
            self.kind = EXCLAMATION
        self.end = end

    def _scan_number(self) -> None:
        """Scan what starts with a digit or a sign: an integer, a float or a label."""
        data = self.data
        start = self.start
        sign: i64 = data[start]
        first = start + 1 if sign < _ZERO else start
        end = self.scan_digits(first)
        following: i64 = data[end]
        if following == COLON and first == start:
            self.kind = LABEL
            self.end = end + 1
            self._be_numbered()
            return
        if (following == COLON or _CLASSES[following] >= _NAME_MARK) and self._scan_label():
            return
        if end == first:
            raise self.error("expected a number")
        if following == _DOT or (following == ord("x") and end == start + 1 and sign == _ZERO):
            end = self._name_end(end)
            if data[end] == _PLUS and data[end - 1] in b"eE":
                end = self._name_end(end + 1)
            self.kind = FLOAT
            self.word = self.text[start:end]
        else:
            self.kind = INTEGER
            if sign == _MINUS:
                self.number = -self.number
        self.end = end

    def _scan_label(self) -> bool:
        end = self._name_end(self.start)
        if self.data[end] != COLON:
            return False
        self.kind = LABEL
        self.word = self.text[self.start : end]
        self.end = end + 1
        return True

    def _scan_rare(self, character: i64) -> None:
        start = self.start
        if character == _QUOTE:
            self.kind = STRING
            self.end = self._string_end(start)
            if self.data[self.end] == COLON:
                self.kind = LABEL
                self.word = self._quoted_name(start)
                self.number = -1
                self.end += 1
        elif character == _HASH:
            if _CLASSES[self.data[start + 1]] == _DIGIT:
                self.kind = GROUP_NUMBER
                self.end = self.scan_digits(start + 1)
            else:
                self.kind = RECORD_NAME
                self.end = self._name_end(start + 1)
                self.word = self.text[start + 1 : self.end]
        elif character == _MINUS or character == _PLUS:
            self._scan_number()
        elif start >= self.size:
            self.kind = END
            self.start = self.size
            self.end = self.size
        elif self._scan_label():
            return
        elif character == _DOLLAR:
            self._scan_variable(COMDAT_NAME)
        elif self.text[start : start + 3] == "...":
            self.kind = ELLIPSIS
            self.end = start + 3
        else:
            raise self.error(_stray_character(self.data[start : start + 4]))

    def _string_end(self, opening: i64) -> i64:
        closing: i64 = self.text.find('"', opening + 1)
        if closing < 0:
            raise self.error("end of file in a string")
        return closing + 1

    def _quoted_name(self, opening: i64) -> str:
        name = decode_name(unescape(self.data[opening + 1 : self.end - 1]))
        if "\0" in name:
            raise self.error("NUL character is not allowed in names")
        return name

    def skip_braces(self) -> None:
        """Step over the current `{` and all up to its `}`, much faster than by tokens."""
        position: int = self.end
        depth = 1
        while depth:
            stretch = _UP_TO_BRACE.match(self.text, position)
            assert stretch is not None
            position = stretch.end()
            if position >= self.size:
                raise self.error("this '{' is never closed; is a '}' missing, or the file cut short?")
            if self.data[position] == _QUOTE:
                raise self.error("end of file in a string", position)
            depth += 1 if self.data[position] == OPEN_BRACE else -1
            position += 1
        self.seek(position)

    def skip_parentheses(self) -> None:
        """Step over the current `(` and all up to its `)`."""
        depth = 0
        while True:
            if self.kind == OPEN_PARENTHESIS:
                depth += 1
            elif self.kind == CLOSE_PARENTHESIS:
                depth -= 1
            elif self.kind == END:
                raise self.error("expected ')'")
            self.advance()
            if depth == 0:
                return

    def at_word(self, word: str) -> bool:
        return self.kind == WORD and self.word == word

    def accept(self, kind: i64) -> bool:
        if self.kind != kind:
            return False
        self.advance()
        return True

    def accept_word(self, word: str) -> bool:
        if self.kind != WORD or self.word != word:
            return False
        self.advance()
        return True

    def expect(self, punctuation: i64) -> None:
        if self.kind != punctuation:
            raise self.error(f"expected '{chr(punctuation)}'")
        self.advance()

    def expect_word(self, word: str) -> None:
        if not self.accept_word(word):
            raise self.error(f"expected '{word}'")

    def take_word(self, what: str) -> str:
        if self.kind != WORD:
            raise self.error(f"expected {what}")
        word = self.word
        self.advance()
        return word

    def take_integer(self) -> int:
        value = self.number
        if self.kind != INTEGER:
            value = self._hexadecimal_integer()
        self.advance()
        return value

    def at_integer(self) -> bool:
        return self.kind == INTEGER or (self.kind == WORD and self.word.startswith(("u0x", "s0x")))

    def _hexadecimal_integer(self) -> int:
        """The value of `u0x...`, or of `s0x...`, whose highest set bit is its sign."""
        digits = self.word[3:]
        if not self.at_integer() or not digits or digits.strip(_HEX_DIGITS):
            raise self.error("expected integer")
        value = int(digits, 16)
        return value - (1 << value.bit_length()) if value and self.word[0] == "s" else value

    def take_unsigned(self, bits: int) -> int:
        start = self.start
        value = self.take_integer()
        if value < 0 or value >> bits:
            raise self.error(f"expected an unsigned integer of at most {bits} bits", start)
        return value

    def take_bytes(self) -> bytes:
        if self.kind != STRING:
            raise self.error("expected string constant")
        content = unescape(self.data[self.start + 1 : self.end - 1])
        self.advance()
        return content

    def take_string(self) -> str:
        return decode_name(self.take_bytes())

    def continues(self, closing: i64) -> bool:
        """After an item of a list: step over a comma and say yes, or over the closing mark and say no."""
        if self.kind == COMMA:
            self.advance()
            return True
        if self.kind != closing:
            raise self.error(f"expected ',' or '{chr(closing)}'")
        self.advance()
        return False
