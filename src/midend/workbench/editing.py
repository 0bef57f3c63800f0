"""What keeps a user's edits sound.

An edit that is wrong in itself is refused before anything changes. Some are judged only later: a new block has no
terminator yet, a new phi no entries, and while edges move dominance means nothing. Those mark their function as
`unverified`, and whatever needs a whole function calls `finished` first. A `transaction` undoes all on failure.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from midend.cfg.dominators import dominators
from midend.ir import opcodes as op
from midend.ir.checkpoint import Checkpoint
from midend.ir.reachability import remove_unreachable_blocks
from midend.support.errors import IRError
from midend.verify.attributes import AttributeRules
from midend.verify.calls import call_fault
from midend.verify.operations import operation_fault
from midend.verify.verifier import VerifyError, verify_function, verify_module
from midend.workbench import core
from midend.workbench.views import alive, function_of, label_of, unwrap

# In a function that is being built, a dominator tree would be built anew for each block.
_LONGEST_SEARCH = 200


@dataclass
class _Transaction:
    checkpoint: Checkpoint
    # The function of a function pass or a loop pass, which may edit only that and the globals that it adds.
    only: core.Function | None
    added: dict[core.Global, None]


_OPEN: dict[core.Module, _Transaction] = {}
_RUNNING: list[core.Module] = []


@contextmanager
def frozen(module: core.Module) -> Iterator[None]:
    """The interpreter reads the module as it goes, and calls the user's externals meanwhile."""
    _RUNNING.append(module)
    try:
        yield
    finally:
        _RUNNING.remove(module)


def check_not_running(module: core.Module) -> None:
    if module in _RUNNING:
        raise IRError("a module cannot be changed while it runs; change a copy")


@contextmanager
def transaction(module: core.Module, only: core.Function | None = None) -> Iterator[Checkpoint]:
    """Edits that are all undone if the scope raises. An inner scope is part of the outer one."""
    if module in _OPEN:
        yield _OPEN[module].checkpoint
        return
    checkpoint = Checkpoint(module)
    _OPEN[module] = _Transaction(checkpoint, only, {})
    try:
        yield checkpoint
    except BaseException:
        checkpoint.roll_back()
        for function, snapshot in checkpoint.bodies.items():
            function.unverified = snapshot.function.unverified
        raise
    else:
        checkpoint.commit()
    finally:
        del _OPEN[module]


def in_transaction(module: core.Module) -> bool:
    return module in _OPEN


def _checkpoint_for(module: core.Module, value: core.Global | None) -> Checkpoint | None:
    check_not_running(module)
    current = _OPEN.get(module)
    if current is None:
        return None
    if current.only is not None and value is not current.only and value not in current.added:
        subject = "the module" if value is None else value.label()
        raise IRError(f"a pass on {current.only.label()} cannot edit {subject}; make it a module pass")
    return current.checkpoint


def editing(function: core.Function) -> core.Function:
    """Call this before any change to a function's body or attributes."""
    checkpoint = _checkpoint_for(alive(function).module, function)
    if checkpoint is not None and function not in checkpoint.bodies:
        checkpoint.keep_body(function)
        checkpoint.bodies[function].function.unverified = function.unverified
    if function.edit_depth:
        function.unverified = True
    return function


def editing_heading(value: core.Global) -> None:
    """Call this before changing a global's linkage, initializer or personality."""
    if (checkpoint := _checkpoint_for(alive(value).module, value)) is not None:
        checkpoint.keep_heading(value)


def editing_names(module: core.Module) -> None:
    """Call this before renaming or erasing a global."""
    if (checkpoint := _checkpoint_for(module, None)) is not None:
        checkpoint.keep_names()


def note_added(value: core.Global) -> None:
    if value.module in _OPEN:
        _OPEN[value.module].added[value] = None


def editing_edges(function: core.Function, action: str) -> None:
    if not function.edit_depth:
        raise IRError(f"{action} inside `with midend.CfgEdit(function):`, and make the new edges there too")
    editing(function)


def defined(function: object) -> core.Function:
    """The function behind a view, if it has a body."""
    found = unwrap(function, core.Function, "the function")
    if found.is_declaration:
        raise IRError(f"{found.label()} has no body; `module.definitions()` gives those that have")
    return found


def finished(function: core.Function) -> core.Function:
    """The function, once it is known to be well formed."""
    if alive(function).unverified:
        for block in function.blocks:
            if not block.is_terminated:
                raise IRError(
                    f"in {function.label()}: {label_of(block)} has no terminator yet; end it with "
                    "`Builder(at_end=block)`"
                )
        if not function.edit_depth:
            function.settle()
            _match_phis_to_edges(function)
        try:
            verify_function(function)
        except VerifyError as error:
            advice = "\nAsk before or after the `CfgEdit`." if function.edit_depth else ""
            raise IRError(f"{error}{advice}") from None
        function.unverified = False
    return function


def verified_function(function: core.Function) -> core.Function:
    """As `finished`, but for the rare rules too, which span several instructions and which no edit checks."""
    function.unverified = True
    return finished(function)


def _match_phis_to_edges(function: core.Function) -> None:
    """A user gives a phi one value for each block, and the IR wants one entry for each edge."""
    for block in function.blocks:
        edges = Counter(block.predecessors) if block.has_phis() else Counter()
        for phi in block.phis():
            entries = Counter(phi.blocks)
            for source in edges - entries:
                if source not in entries:
                    raise IRError(
                        f"in {function.label()}: {label_of(phi)} has no value for the edge from "
                        f"{label_of(source)}; give it one with `phi.set_value_from(block, value)`"
                    )
            for source in (edges - entries).elements():
                phi.add_incoming(phi.value_from(source), source)
            for source in (entries - edges).elements():
                phi.remove_incoming(phi.index_of(source))


def drop_unreachable_blocks(function: core.Function) -> None:
    """Unless one has its address taken: other functions may hold that, and no rollback could mend them."""
    addressed = [block for block in function.blocks if block.address is not None]
    if all(dominators(function).is_reachable(block) for block in addressed):
        remove_unreachable_blocks(function)


def verified(module: object) -> core.Module:
    """The module behind a view, if it is well formed."""
    found = unwrap(module, core.Module, "the module")
    for function in found.functions.values():
        finished(function)
    verify_module(found)
    return found


def verify_edits(module: core.Module) -> None:
    """Verify what the open transaction has touched."""
    current = _OPEN[module]
    added = [value for value in current.added if isinstance(value, core.Function)]
    for function in dict.fromkeys([*current.checkpoint.bodies, *added]):
        if function.edit_depth:
            raise IRError(f"a `CfgEdit` of {function.label()} is still open; use it in a `with` statement")
        if not function.erased:
            verified_function(function)
    if current.only is None:
        verify_module(module)


def fault_of(instruction: core.Instruction, function: core.Function) -> str:
    """What is wrong with an instruction's own operands, flags and attributes; else empty."""
    if isinstance(instruction, core.Call):
        return call_fault(instruction, AttributeRules(function.layout))
    return operation_fault(instruction, function)


def check_inside(value: core.Value, function: core.Function) -> None:
    home = function_of(value)
    if home is not None and home is not function:
        where = home.label() + ("" if home.module is function.module else " of another module")
        raise IRError(f"{label_of(value)} belongs to {where}, and cannot be used in {function.label()}")


def block_in(block: object, function: core.Function) -> core.Block:
    found = unwrap(block, core.Block, "the block")
    check_inside(found, function)
    return found


def branch_target(block: object, function: core.Function) -> core.Block:
    found = block_in(block, function)
    if found.is_entry:
        raise IRError(
            "nothing may branch to the entry block; split it with `split_block`, and use the new half"
        )
    return found


def check_position(before: core.Instruction) -> None:
    if before.opcode == op.PHI or before.row.is_pad:
        raise IRError(f"only phis may stand before {label_of(before)}; use `block.insertion_point()`")


# A place in a function: just before an instruction of a block, or with None on the way out of it.
Point = tuple[core.Block, core.Instruction | None]


def point_of_use(user: core.Instruction, index: int) -> Point:
    return (user.blocks[index], None) if isinstance(user, core.Phi) else (user.block, user)


def may_dominate(first: core.Block, second: core.Block) -> bool:
    """False if some path reaches `second` and misses `first`. Edges that are yet to come cannot mend that."""
    function = first.function
    if first.is_entry:
        return True
    if not function.unverified:
        return dominators(function).dominates(first, second)
    seen, pending = {first, second}, [second]
    while pending and len(seen) < _LONGEST_SEARCH:
        block = pending.pop()
        if block.is_entry:
            return False
        fresh = [each for each in dict.fromkeys(block.predecessors) if each not in seen]
        seen.update(fresh)
        pending += fresh
    return True


def is_available(value: core.Value, point: Point) -> bool:
    block, before = point
    function = block.function
    if not isinstance(value, core.Instruction) or function.edit_depth:
        return True
    if value.parent is block:
        return before is None or value.comes_before(before)
    if value.opcode == op.INVOKE and not function.unverified:
        return dominators(function).value_dominates_block(value, block)
    return may_dominate(value.block, block)


def check_available(value: core.Value, point: Point) -> None:
    if not is_available(value, point):
        block, before = point
        place = f"the end of {label_of(block)}" if before is None else label_of(before)
        raise IRError(
            f"{label_of(value)} does not dominate {place}; compute it earlier, or bring it there through "
            "phis with `SsaRepair`"
        )
