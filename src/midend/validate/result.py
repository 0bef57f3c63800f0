"""The outcome of a check."""

from dataclasses import asdict, dataclass, field
from enum import StrEnum


class Verdict(StrEnum):
    """Each compares equal to its name in JSON."""

    PROVED = "proved"
    BOUNDED = "bounded"
    COUNTEREXAMPLE = "counterexample"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Counterexample:
    """Inputs, and what each side does with them, as lines of text."""

    inputs: list[str]
    source: list[str]
    target: list[str]
    # Whether the interpreter showed the difference too.
    replayed: bool = False


@dataclass(frozen=True)
class Result:
    """Whether a target function refines its source."""

    name: str
    verdict: Verdict
    # What goes wrong, or why there is no proof.
    reason: str = ""
    # For `bounded`: there is no counterexample in which a side goes round its loops at most this often.
    iterations: int = 0
    # What a `proved` or `bounded` verdict takes for granted, besides LangRef.
    assumptions: list[str] = field(default_factory=list)
    counterexample: Counterexample | None = None

    def describe(self) -> str:
        """The verdict and its details, for people."""
        headline = f"@{self.name}: {self.verdict}"
        if self.verdict == Verdict.BOUNDED:
            headline += f": no counterexample within {self.iterations} iterations"
        lines = (
            [f"{headline}; {self.reason}" if self.iterations else f"{headline}: {self.reason}"]
            if self.reason
            else [headline]
        )
        lines += [f"  assuming {assumption}" for assumption in self.assumptions]
        example = self.counterexample
        if example is not None:
            for title, entries in (
                ("inputs", example.inputs),
                ("source", example.source),
                ("target", example.target),
            ):
                lines += [f"  {title}:", *[f"    {entry}" for entry in entries]] if entries else []
            lines += ["  The interpreter confirms it."] if example.replayed else []
        return "\n".join(lines)

    def to_json(self) -> dict[str, object]:
        """The entry that `midend check --json` prints. Empty details are left out."""
        return {key: value for key, value in asdict(self).items() if value or key == "name"}
