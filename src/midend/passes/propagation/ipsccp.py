"""Sparse conditional constant propagation across functions. `passes.propagation.solver` has the solver.

Arguments are followed into local functions that are only called directly, and results out of any function whose
body is the one that will run. A local variable that is only loaded and stored whole is followed too, and goes if
it holds one value. A function that no call reaches is left for `globaldce`.
"""

from __future__ import annotations

from midend.analysis.facts.lattice import ANYTHING
from midend.ir import opcodes as op
from midend.ir.attributes import ARGUMENT_MEMORY, READ_OTHER, AttributeList
from midend.ir.call import Call
from midend.ir.function import Function
from midend.ir.globals import GlobalVariable
from midend.ir.instruction import as_instruction, instruction_users
from midend.ir.instructions import Load, Store
from midend.ir.module import Module
from midend.ir.reachability import remove_unreachable_blocks
from midend.ir.reporting import count
from midend.ir.schema import attributes as attr
from midend.ir.types import VOID
from midend.passes.propagation.propagated import prune_and_strengthen, put_constants
from midend.passes.propagation.solver import Solver


def run(module: Module) -> None:
    solver = Solver()
    functions = module.definitions()
    variables: list[GlobalVariable] = []
    for variable in module.variables.values():
        initial = variable.definitive_initializer()
        if initial is not None and _is_only_loaded_and_stored(variable):
            solver.track_variable(variable, initial)
            variables.append(variable)
    for function in functions:
        remove_unreachable_blocks(function)
        opaque = _is_opaque(function)
        if opaque:
            # It is not rewritten, so a choice made for it, as of a frozen value or a NaN, would not come true.
            for instruction in function.instructions:
                solver.assign(instruction, ANYTHING)
        if not opaque and function.has_exact_definition and function.signature.result is not VOID:
            solver.track_result(function)
        if not opaque and _is_only_called(function):
            solver.track_arguments(function)
        else:
            solver.enter(function)
    solver.solve()
    running = [function for function in functions if solver.runs(function.entry) and not _is_opaque(function)]
    for function in running:
        _allow_access_to_constants(function, solver)
        put_constants(function, solver)
    for variable in variables:
        if solver.content(variable).is_decided:
            _remove_variable(variable, solver)
    for function in running:
        prune_and_strengthen(function, solver)


def _is_opaque(function: Function) -> bool:
    return function.stated.optnone or function.stated.traits & attr.HIDES_BODY != 0


def _is_only_called(function: Function) -> bool:
    # A speculatable function may come to be called with arguments that no call has now.
    if not function.is_local or function.stated.speculatable:
        return False
    function.remove_dead_users()
    for use in function.uses():
        user = use.user
        if user.opcode == op.BLOCK_ADDRESS:
            continue
        if not isinstance(user, Call) or use.index != len(user.operands) - 1 or user.called_function is None:
            return False
    return True


def _is_only_loaded_and_stored(variable: GlobalVariable) -> bool:
    if not variable.is_local or variable.is_constant or variable.value_type.is_aggregate or variable.section:
        return False
    variable.remove_dead_users()
    for use in variable.uses():
        user = use.user
        if (
            not isinstance(user, Load | Store)
            or not user.is_simple
            or user.accessed_type is not variable.value_type
        ):
            return False
        if (isinstance(user, Store) and use.index == 0) or _is_opaque(user.function):
            return False
    return True


def _allow_access_to_constants(function: Function, solver: Solver) -> None:
    """What the function did through a pointer argument, it now does to the global that takes its place."""
    for argument in function.arguments:
        if argument.type.scalar.is_pointer and solver.fact(argument).constant is not None:
            function.set_attributes(_widened(function.attributes))
            for call in instruction_users(function):
                if isinstance(call, Call):
                    call.set_attributes(_widened(call.attributes))
            return


def _widened(attributes: AttributeList) -> AttributeList:
    access = attributes.function.memory
    wider = access | (access & ARGUMENT_MEMORY) * READ_OTHER
    return attributes if wider == access else attributes.with_function(attributes.function.with_memory(wider))


def _remove_variable(variable: GlobalVariable, solver: Solver) -> None:
    """Its loads have become constants, but for those in functions that never run."""
    constant = solver.content(variable).as_constant(variable.value_type)
    assert constant is not None
    for user in variable.users():
        if isinstance(user, Load):
            user.replace_all_uses_with(constant)
        as_instruction(user).erase()
    variable.module.erase([variable])
    count("Number of globals found to be constant")
