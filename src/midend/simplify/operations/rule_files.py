"""The rules of `identities.rules`. A compiled build has their decision trees in this module's place: see setup.py."""

from typing import Final

from midend.simplify.rules.rule_set import RuleSet, read_rules

RULES: Final[RuleSet] = RuleSet(read_rules(__file__, ["identities"]))
