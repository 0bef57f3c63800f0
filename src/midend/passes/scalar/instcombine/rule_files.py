"""The rules of the `.rules` files. A compiled build has their decision trees in this module's place: see setup.py."""

from typing import Final

from midend.simplify.rules.rule_set import RuleSet, read_rules

_FILES: Final = ["arithmetic", "bitwise", "shifts", "casts", "comparisons", "selects", "floats"]
RULES: Final[RuleSet] = RuleSet(read_rules(__file__, _FILES))
