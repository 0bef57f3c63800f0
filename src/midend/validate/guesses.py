"""What is guessed of a pair of loops, and has not been refuted yet. `invariant` says what it means."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from midend.ir.instructions import Phi
from midend.ir.value import Value
from midend.validate.memory import NOWHERE, Area
from midend.validate.objects import OUTSIDE
from midend.validate.run import Alive
from midend.validate.terms import Term


class Slot(NamedTuple):
    side: int
    place: Phi | Alive | Area
    lane: int
    is_pointer: bool


class Form(IntEnum):
    """What a group's lane is, from the strongest guess on."""

    UNCHANGED = 0
    AFFINE = 1
    # An expression of the source.
    DERIVED = 2
    FREE = 3
    # Of a source slot: what some target slots stand for together.
    TOTAL = 4


class Poison(IntEnum):
    NEVER = 0
    AS_ON_ENTRY = 1
    FREE = 2


class Relation(IntEnum):
    """How the two sides' memories of one region are related."""

    COMMON = 0
    # Common, but that the target has left alone some cells, whose values it keeps in phis.
    PROMOTED = 1
    SEPARATE = 2
    # The source goes round alone, and has filled one element with the same bytes on each trip so far.
    FILLED = 3


@dataclass
class Group:
    # Source slots come first, and the first slot leads.
    slots: list[Slot]
    form: Form = Form.UNCHANGED
    poison: Poison = Poison.NEVER
    # How far its owner reaches; 0 while that is the owner on entry.
    reach: int = 0
    varies: bool = False
    # The signednesses in which an affine lane does not wrap.
    exact: tuple[bool, ...] = (True, False)
    origins: list[Value | Area] | None = None


@dataclass
class Region:
    relation: Relation
    undef: int = NOWHERE
    reach: int = OUTSIDE


@dataclass
class Guesses:
    """What has not been refuted yet. It outlives one visit to the loops, as an outer loop may need several."""

    groups: list[Group] | None = None
    regions: dict[Term, Region] = field(default_factory=dict)
    dropped: set[Hashable] = field(default_factory=set)
    # Whether the sides have come apart in a way that a wrong guess about an outer loop might explain.
    is_damaged: bool = False
