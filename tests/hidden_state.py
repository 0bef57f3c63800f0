"""Compares two modules field by field, so that it also sees what is not printed, and fields that are added later."""

from midend.ir.attributes import AttributeList
from midend.ir.constants import Constant
from midend.ir.metadata import MetadataString, ValueMetadata
from midend.ir.types import Type
from midend.ir.use_order import order_global_uses
from midend.ir.value import Handle, Use, Value

# Caches and scratch space, which no result depends on. Any other field must be sent by `ir.packing.bodies`.
IGNORED = set(
    """mark serial order ordered readers effect_readers _memo analyses composites number module
    by_name _joined first_use _late_phi _edges_by_target""".split()
)


def fields(thing):
    if isinstance(thing, Use):
        return {"user": thing.user, "index": thing.index}
    if isinstance(thing, Handle):
        return {"value": thing.get(), "records": thing.records}
    if isinstance(thing, ValueMetadata):
        return {"type": thing.type, "value": thing.handle.get()}
    names = getattr(thing, "__mypyc_attrs__", None) or vars(thing)
    found = {name: getattr(thing, name) for name in names if name not in IGNORED and name != "__dict__"}
    if isinstance(thing, Value):
        # The order of dead constants among the users of a global means nothing.
        uses = thing.uses()
        dead = [use for use in uses if is_dead(use.user)]
        found["uses"] = [use for use in uses if use not in dead] if dead else uses
        found["dead uses"] = sorted(use.user.handle is None for use in dead)
        if isinstance(thing, Constant):
            found["handle"] = thing.handle is not None and "key" in found and thing.tracked
            found["key"] = None
    return found


def is_dead(value):
    return hasattr(value, "key") and all(is_dead(user) for user in value.users())


def by_age(function):
    return sorted(function.instructions, key=lambda instruction: instruction.serial)


def assert_same_state(first, second):
    pending = []
    for module in (first, second):
        order_global_uses(module)
        pending.append(
            [module.name_suffix, module.globals(), [by_age(each) for each in module.definitions()]]
        )
    pending = [(*pending, "module")]
    twins = {}
    while pending:
        ours, theirs, where = pending.pop()
        if ours is theirs:
            continue
        assert type(ours) is type(theirs), where
        if isinstance(ours, str | int | bytes):
            assert ours == theirs, where
        elif isinstance(ours, Type):
            assert ours.text == theirs.text, where
        elif isinstance(ours, dict):
            pending.append((list(ours.items()), list(theirs.items()), where))
        elif isinstance(ours, list | tuple):
            assert len(ours) == len(theirs), where
            pending += [(*pair, where) for pair in zip(ours, theirs)]
        elif id(ours) in twins:
            assert twins[id(ours)] is theirs, where
        else:
            if not isinstance(ours, Use | ValueMetadata | MetadataString | AttributeList):
                twins[id(ours)] = theirs
            others = fields(theirs)
            pending += [
                (value, others[name], f"{type(ours).__name__}.{name}") for name, value in fields(ours).items()
            ]
