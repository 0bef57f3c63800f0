"""`always-inline`: inlines the calls that ask for it with `alwaysinline`, whatever they cost."""

from __future__ import annotations

from midend.analysis.calls.call_graph import bottom_up_components
from midend.edit.inlining.inline import inline_call
from midend.edit.inlining.legality import obstacle_at_call, obstacle_in_body
from midend.ir.call import Call
from midend.ir.function import Function
from midend.ir.globals import Global
from midend.ir.module import Module
from midend.ir.reporting import MISSED, count, remark


def run(module: Module) -> None:
    emptied: list[Global] = []
    for component in bottom_up_components(module):
        for callee in component:
            calls = [user for user in callee.users() if isinstance(user, Call) and _asks(user, callee)]
            obstacle = obstacle_in_body(callee) if calls else ""
            for call in calls:
                if not call.erased:
                    _inline(call, callee, obstacle or obstacle_at_call(call, callee))
            if callee.has_attribute("alwaysinline") and callee.is_discardable and callee.comdat is None:
                callee.remove_dead_users()
                if not callee.has_uses():
                    emptied.append(callee)
    module.erase(emptied)


def _asks(call: Call, callee: Function) -> bool:
    if call.called_function is not callee or call.attributes.function.has("noinline"):
        return False
    return call.has_attribute("alwaysinline")


def _inline(call: Call, callee: Function, obstacle: str) -> None:
    if obstacle:
        remark(MISSED, "NotInlined", call, f"{callee.label()} is not inlined: {obstacle}")
    else:
        inline_call(call, callee)
        count("Number of calls inlined")
