"""The syntax of `-passes=`: `name<parameters>(inner,...),...`."""

from __future__ import annotations

from typing import Final

from midend.support.errors import MidendError

_DEEPEST_NESTING: Final = 32


class Element:
    def __init__(self, name: str, parameters: str | None, column: int) -> None:
        self.name = name
        self.parameters = parameters
        self.column = column
        self.children: list[Element] | None = None


def pipeline_error(text: str, column: int, message: str) -> MidendError:
    start = max(column - 60, 0)
    shown = "".join(character if character.isprintable() else " " for character in text[start : column + 60])
    return MidendError(f"<pipeline>:1:{column + 1}: error: {message}\n{shown}\n{' ' * (column - start)}^")


def parse_pipeline(text: str) -> list[Element]:
    levels: list[list[Element]] = [[]]
    position = _skip_space(text, 0)
    if position == len(text):
        return []
    while True:
        element, position = _read_element(text, position)
        levels[-1].append(element)
        if text.startswith("(", position):
            if len(levels) > _DEEPEST_NESTING:
                raise pipeline_error(text, position, f"pipelines nest at most {_DEEPEST_NESTING} deep")
            element.children = []
            levels.append(element.children)
            position = _skip_space(text, position + 1)
            if not text.startswith(")", position):
                continue
        while text.startswith(")", position):
            if len(levels) == 1:
                raise pipeline_error(text, position, "this ')' closes nothing")
            levels.pop()
            position = _skip_space(text, position + 1)
        if position == len(text):
            if len(levels) > 1:
                raise pipeline_error(text, position, "expected ')'")
            return levels[0]
        if text[position] != ",":
            raise pipeline_error(text, position, "expected ','")
        position = _skip_space(text, position + 1)


def _skip_space(text: str, position: int) -> int:
    while position < len(text) and text[position].isspace():
        position += 1
    return position


def _read_element(text: str, start: int) -> tuple[Element, int]:
    position = start
    while position < len(text) and text[position] not in "(),<>" and not text[position].isspace():
        position += 1
    if position == start:
        raise pipeline_error(text, start, "expected the name of a pass")
    element = Element(text[start:position], None, start)
    if text.startswith("<", position):
        opening = position
        depth = 0
        while True:
            if position == len(text):
                raise pipeline_error(text, opening, "this '<' is never closed")
            depth += (text[position] == "<") - (text[position] == ">")
            position += 1
            if depth == 0:
                break
        element.parameters = text[opening + 1 : position - 1]
        if element.name == "print" and text.startswith("<", position):
            # The options of a printer, as in `print<memoryssa><no-ensure-optimized-uses>`. Ours have none.
            position = text.find(">", position) + 1 or position
    return element, _skip_space(text, position)
