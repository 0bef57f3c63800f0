"""Work across functions."""

from __future__ import annotations

import re

import midend
from midend.analysis.calls.call_graph import bottom_up_components, calls_in
from midend.edit.inlining.inline import inline_call
from midend.edit.inlining.legality import obstacle_at_call, obstacle_in_body
from midend.pipeline.levels import function_pipeline
from midend.pipeline.manager import Manager
from midend.pipeline.plan import plan_pipeline
from midend.support.errors import IRError
from midend.workbench import core
from midend.workbench.editing import defined, editing, finished, verified
from midend.workbench.views import expect, label_of, unwrap, view


def inline(call: midend.Instruction) -> None:
    """Replace a direct call by the body of its callee; or raise `IRError` with why that cannot be done."""
    site = unwrap(call, core.Instruction, "the call")
    callee = site.called_function if isinstance(site, core.Call) else None
    if callee is None or callee.is_declaration or not isinstance(site, core.Call):
        raise IRError(f"{label_of(site)} is no direct call of a function with a body")
    caller = whole(site.function)
    reason = "it calls itself" if callee is caller else obstacle_at_call(site, callee)
    reason = reason or obstacle_in_body(finished(callee), True)
    if reason:
        raise IRError(f"cannot inline {callee.label()}: {reason}")
    editing(caller)
    inline_call(site, callee)


def whole(function: core.Function) -> core.Function:
    if function.edit_depth:
        raise IRError("do that before or after the `CfgEdit`")
    return finished(function)


def call_graph(module: midend.Module) -> dict[midend.Function, tuple[midend.Function, ...]]:
    """For each defined function, those that it calls directly, intrinsics aside. Callees come before their callers."""
    graph: dict[midend.Function, tuple[midend.Function, ...]] = {}
    for component in bottom_up_components(verified(module)):
        for function in component:
            callees = [call.called_function for call in calls_in(function) if not call.intrinsic]
            graph[view(function)] = tuple([view(each) for each in dict.fromkeys(callees) if each is not None])
    return graph


def optimize_function(function: midend.Function, pipeline: str) -> None:
    """Run function passes and loop passes on one function. Unlike `optimize`, this works inside a pass."""
    run_on(editing(whole(defined(function))), expect(pipeline, str, "the pipeline"))


def run_on(function: core.Function, pipeline: str) -> None:
    pipeline = re.sub(r"default<(O[123sz])>", lambda level: function_pipeline(level[1]), pipeline)
    Manager(function.module).run_on(function, plan_pipeline(f"function({pipeline})"))
