"""`always-inline`: inlines the calls that ask for it with `alwaysinline`, whatever they cost.

It works from the callers down, so that a chain of such functions is copied once and not once for each link.
"""

from __future__ import annotations

from collections import Counter

from midend.analysis.calls.call_graph import bottom_up_components, calls_in
from midend.edit.inlining.inline import inline_call
from midend.edit.inlining.legality import obstacle_at_call, obstacle_in_body
from midend.ir.call import Call
from midend.ir.function import Function
from midend.ir.module import Module
from midend.ir.reporting import MISSED, count, remark


def run(module: Module) -> None:
    if not any(_asks(user) for function in module.definitions() for user in function.users()):
        if not any(function.stated.alwaysinline for function in module.definitions()):
            return
    components = bottom_up_components(module)
    cyclic = {function for component in components if len(component) > 1 for function in component}
    comdats = [each.comdat for each in module.globals() if each.comdat is not None]
    sizes = Counter(comdats)
    for component in reversed(components):
        for function in component:
            function.remove_dead_users()
            is_alone = function.comdat is None or sizes[function.comdat] == 1
            if (
                function.stated.alwaysinline
                and function.is_discardable
                and is_alone
                and not function.has_uses()
            ):
                module.erase([function])
            else:
                _inline_into(function, cyclic)


def _asks(call: object) -> bool:
    if not isinstance(call, Call) or call.called_function is None or call.attributes.function.noinline:
        return False
    return call.stated.alwaysinline


def _inline_into(caller: Function, cyclic: set[Function]) -> None:
    # Each call, with the members of cycles that brought it in.
    pending: list[tuple[Call, list[Function]]] = [(call, []) for call in calls_in(caller)]
    while pending:
        call, history = pending.pop()
        callee = None if call.erased else call.called_function
        if callee is None or callee.is_declaration or callee in history or not _asks(call):
            continue
        obstacle = obstacle_in_body(callee, True) or obstacle_at_call(call, callee)
        if obstacle:
            remark(MISSED, "NotInlined", call, f"{callee.label()} is not inlined: {obstacle}")
            continue
        for original, copy in inline_call(call, callee):
            # A call that only now is direct may lead back here, unseen by the call graph.
            leads_back = callee in cyclic or original.called_function is None
            pending.append((copy, [*history, callee] if leads_back else history))
        count("Number of calls inlined")
