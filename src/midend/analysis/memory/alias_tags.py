"""What `!tbaa`, `!alias.scope` and `!noalias` say about two accesses. A malformed tag says nothing."""

from __future__ import annotations

from typing import Final, final

from midend.cfg.dominators import dominators
from midend.ir import opcodes as op
from midend.ir.call import intrinsic_of
from midend.ir.function import Function
from midend.ir.instruction import Instruction
from midend.ir.metadata import MetadataNode, MetadataString, MetadataValue, same_metadata
from midend.ir.value import Use
from midend.support.budget import Budget

SCOPE_DECLARATION: Final = "experimental.noalias.scope.decl"
_DEEPEST_TYPE: Final = Budget("memory.alias_tags: deepest type", 64)
# The functions of a module use the same few type tags, so the answers outlast one analysis.
_TYPE_ANSWERS: Final[dict[MetadataNode, dict[MetadataNode, bool]]] = {}
_MOST_REMEMBERED_TAGS: Final = 2048


def _same_type(first: MetadataNode, second: MetadataNode) -> bool:
    # Namesakes may be different types, but taking them for one only makes more accesses alias.
    return first is second or (first.string(0) is not None and first.string(0) == second.string(0))


def _root(type: MetadataNode) -> MetadataNode | None:
    for _ in range(_DEEPEST_TYPE.size):
        parent = type.node(1)
        if parent is None:
            return type
        type = parent
    _DEEPEST_TYPE.run_out()
    return None


def _is_struct_path(tag: MetadataNode) -> bool:
    base = tag.node(0)
    if base is None or tag.node(1) is None or tag.integer(2) is None:
        return False
    # In the format with sizes, which we do not read, a type starts with its parent.
    return len(base.operands) < 3 or base.node(0) is None


def _offset_within(outer: MetadataNode, wanted: MetadataNode) -> int:
    """Follow an access from its base type down its members, then up the scalar types, until `wanted`.

    Gives the offset that is left there, -1 if the path does not meet that type, and -2 if it does not end.
    """
    type = outer.node(0)
    offset = outer.integer(2) or 0
    for _ in range(_DEEPEST_TYPE.size):
        if type is None:
            return -1
        if _same_type(type, wanted):
            return offset if type is wanted or same_metadata(type, wanted, 8) else -2
        chosen = 1
        for index in range(3, len(type.operands) - 1, 2):
            if (type.integer(index + 1) or 0) > offset:
                break
            chosen = index
        offset -= type.integer(chosen + 1) or 0
        if offset < 0:
            return -2
        type = type.node(chosen)
    else:
        _DEEPEST_TYPE.run_out()
    return -2


def _types_may_alias(first: MetadataNode, second: MetadataNode) -> bool:
    if not (_is_struct_path(first) and _is_struct_path(second)):
        return True
    roots: list[MetadataNode] = []
    for outer, inner in ((first, second), (second, first)):
        base = inner.node(0)
        access = inner.node(1)
        assert base is not None and access is not None
        offset = _offset_within(outer, base)
        if offset != -1:
            return offset == -2 or base is access or offset == inner.integer(2)
        root = _root(access)
        if root is None:
            return True
        roots.append(root)
    return not same_metadata(roots[0], roots[1])


def is_immutable(tag: MetadataNode | None) -> bool:
    """Whether a type tag says that the memory is constant."""
    return tag is not None and len(tag.operands) > 3 and _is_struct_path(tag) and tag.integer(3) == 1


def keeps_type(earlier: Instruction, store: Instruction) -> bool:
    """Whether a store of the bytes that an earlier access left or found gives them no new type to be read by."""
    if earlier.opcode == op.LOAD:
        # A load does not tell what type it found: one of `int` reads the member of any struct, and one of bytes all.
        return not store.function.module.has_type_tags
    tag = earlier.get_metadata("tbaa")
    other = store.get_metadata("tbaa")
    # The earlier tag must alias all that the later does, as one with no struct path does.
    if tag is None or same_metadata(tag, other):
        return True
    return other is not None and tag.node(1) is not None and tag.node(0) is tag.node(1) is other.node(1)


def may_change_type(copy: Instruction) -> bool:
    """Whether the bytes that it writes may be read by other types than those that it reads. An assignment has tags."""
    is_typed = copy.get_metadata("tbaa") is not None or copy.get_metadata("tbaa.struct") is not None
    return not is_typed and copy.function.module.has_type_tags


def may_retype_in_place(copy: Instruction) -> bool:
    """Whether copying bytes onto themselves may still give them another type, as `memmove` does in C++."""
    return intrinsic_of(copy) == "memmove" and copy.function.module.has_type_tags


def _scope_key(scope: MetadataNode) -> object:
    """What identifies a scope or a domain: its name, or the node if that refers to itself."""
    name = scope.operands[0] if scope.operands else None
    return name.text if isinstance(name, MetadataString) and not scope.distinct else scope


@final
class ScopeDeclarations:
    """The calls that declare each scope in a function. An edit that adds none costs no new search."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._epoch = -1
        # The intrinsic's newest use at the last search; a new call comes before it in the use list.
        self._newest: Use | None = None
        self._calls: list[Instruction] = []
        self._by_scope: dict[object, list[Instruction]] = {}
        self._named_early: set[object] | None = None

    def is_named_early(self, scope: object, tags: Tags) -> bool:
        """Whether an access names it before its declaration, and so belongs to another instance than those after."""
        if not self.of(scope):
            return False
        early = self._named_early
        if early is None:
            early = set()
            tree = dominators(self._function)
            for access in self._function.instructions:
                if access.metadata is not None and tree.is_reachable(access.block):
                    for kind in ("alias.scope", "noalias"):
                        named = access.get_metadata(kind)
                        for each in [] if named is None else tags.members(named):
                            if not any(tree.value_dominates(call, access) for call in self.of(each)):
                                early.add(each)
            self._named_early = early
        return scope in early

    def of(self, scope: object) -> list[Instruction]:
        if self._epoch != self._function.epoch:
            self._epoch = self._function.epoch
            self._refresh()
        return self._by_scope.get(scope, [])

    def _refresh(self) -> None:
        intrinsic = self._function.module.functions.get("llvm." + SCOPE_DECLARATION)
        newest = None if intrinsic is None else intrinsic.first_use
        if newest is not None and newest is not self._newest:
            self._calls = [
                each for each in self._function.instructions if intrinsic_of(each) == SCOPE_DECLARATION
            ]
            placed = isinstance(newest.user, Instruction) and newest.user.parent is not None
            self._newest = newest if placed else None
            self._named_early = None
        self._by_scope = {}
        for call in self._calls:
            argument = None if call.parent is None else call.operands[0]
            if isinstance(argument, MetadataValue) and isinstance(argument.metadata, MetadataNode):
                scope = argument.metadata.node(0)
                if scope is not None:
                    self._by_scope.setdefault(_scope_key(scope), []).append(call)


@final
class Tags:
    """Answers about metadata, which never changes."""

    def __init__(self) -> None:
        self._domains: dict[MetadataNode, dict[object, set[object]]] = {}

    def types_may_alias(self, first: MetadataNode, second: MetadataNode) -> bool:
        if first is second:
            return True
        row = _TYPE_ANSWERS.get(first)
        if row is None:
            if len(_TYPE_ANSWERS) == _MOST_REMEMBERED_TAGS:
                _TYPE_ANSWERS.clear()
            row = {}
            _TYPE_ANSWERS[first] = row
        answer = row.get(second)
        if answer is None:
            if len(row) == _MOST_REMEMBERED_TAGS:
                row.clear()
            answer = _types_may_alias(first, second)
            row[second] = answer
        return answer

    def members(self, scopes: MetadataNode) -> list[object]:
        return [scope for group in self._by_domain(scopes).values() for scope in group]

    def excluded_groups(self, noalias: MetadataNode, scopes: MetadataNode) -> list[set[object]]:
        """The scopes of each domain in which `noalias` lists all of `scopes`."""
        excluded = self._by_domain(noalias)
        groups: list[set[object]] = []
        for domain, members in self._by_domain(scopes).items():
            listed = excluded.get(domain)
            if listed is not None and members <= listed:
                groups.append(members)
        return groups

    def _by_domain(self, scopes: MetadataNode) -> dict[object, set[object]]:
        domains = self._domains.get(scopes)
        if domains is None:
            domains = {}
            for scope in scopes.operands:
                if isinstance(scope, MetadataNode):
                    domain = scope.node(1)
                    if domain is not None:
                        domains.setdefault(_scope_key(domain), set()).add(_scope_key(scope))
            self._domains[scopes] = domains
        return domains
