"""How one attempt encodes the functions. Each mode is sound; they differ in what they can prove."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mode:
    # Undef by renaming, and a record of each value, as a counterexample needs.
    exact: bool = False
    undef_arguments: bool = True
    # Whether loops are described by a count of their iterations.
    counts: bool = False
    type_tags: bool = True
    # Whether a trip of the target may stand for several of the source's; and how many the source makes first.
    paces: bool = False
    lead: int = 0
    # Whether the target leaves it to a later loop to make again the trips among which the source has left early.
    rewinds: bool = False
    # Whether the source repeats its choices under `nsz`, as it must where the target has merged equal operations.
    repeats_zeros: bool = False
