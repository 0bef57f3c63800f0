"""What `!tbaa` means, for the interpreter and the validator. Two modules share the numbers of their tags."""

from functools import cache, lru_cache
from typing import NamedTuple

from midend.ir.instruction import Instruction
from midend.ir.metadata import MetadataNode


class Description(NamedTuple):
    """A type: its name, and the offset and type of each field. A scalar's one field is its parent."""

    name: str
    fields: tuple[tuple[int, "Description"], ...]


class Tag(NamedTuple):
    base: Description
    access: Description
    offset: int
    is_constant: bool


def _describe(node: MetadataNode | None, depth: int = 0) -> Description | None:
    name = None if node is None or depth > 32 else node.string(0)
    if node is None or name is None:
        return None
    fields = []
    for index in range(1, len(node.operands), 2):
        member = _describe(node.node(index), depth + 1)
        if member is None:
            return None
        fields.append((node.integer(index + 1) or 0, member))
    return Description(name, tuple(fields))


_numbers: dict[Tag, int] = {}
_tags: list[Tag] = []


@lru_cache(4096)
def number_of(node: MetadataNode | None) -> int:
    """0 for none that we can read."""
    if node is None:
        return 0
    base, access, offset = _describe(node.node(0)), _describe(node.node(1)), node.integer(2)
    if base is None or access is None or offset is None:
        return 0
    tag = Tag(base, access, offset, bool(node.integer(3)))
    if tag not in _numbers:
        _tags.append(tag)
        _numbers[tag] = len(_tags)
    return _numbers[tag]


def tag_of(instruction: Instruction) -> int:
    return number_of(instruction.get_metadata("tbaa"))


def says_nothing(number: int) -> bool:
    """Whether it is the type of bytes, which may overlap anything."""
    tag = _tags[number - 1]
    return (
        tag.base == tag.access
        and len(_ancestors(tag.access)) <= 2
        and "char" in tag.access.name
        and not tag.is_constant
    )


def is_weaker(first: int, second: int) -> bool:
    """Whether what the second tag is not apart from, the first is not either."""
    one, other = _tags[first - 1], _tags[second - 1]
    if one.is_constant and not other.is_constant:
        return False
    if one.base == one.access:
        return one.access in _ancestors(other.access)
    return one.access == other.access and bool(_within(other, one, Description("", ())))


def _ancestors(description: Description) -> list[Description]:
    return [description, *(_ancestors(description.fields[0][1]) if description.fields else ())]


def _within(outer: Tag, inner: Tag, common: Description) -> bool | None:
    """Whether they may overlap, if the path of `outer` passes through the base of `inner`."""
    if outer.base == outer.access == common:
        return True
    description, offset = outer.base, outer.offset
    while description != inner.base:
        before = [field for field in description.fields if field[0] <= offset]
        if not before:
            return None
        start, description = before[-1]
        offset -= start
    return offset == inner.offset or description == outer.access or inner.base == inner.access


@cache
def are_apart(first: int, second: int) -> bool:
    """Whether accesses with these tags promise not to overlap."""
    if not first or not second or first == second:
        return False
    one, other = _tags[first - 1], _tags[second - 1]
    common = next((each for each in _ancestors(one.access) if each in _ancestors(other.access)), None)
    return common is not None and not _within(one, other, common) and not _within(other, one, common)


def name_of_tag(number: int) -> str:
    tag = _tags[number - 1]
    return repr(tag.access.name) + (
        "" if tag.base == tag.access else f" at {tag.offset} in {tag.base.name!r}"
    )
