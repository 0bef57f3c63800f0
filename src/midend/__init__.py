"""LLVM's mid-end in Python. The names here are the public API; the modules below may change.

Each name is imported on first use, so that the commands start quickly.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from midend.cfg.loops import Loop as Loop
    from midend.interpret.stops import RunError as RunError
    from midend.interpret.stops import UndefinedBehaviour as UndefinedBehaviour
    from midend.ir.block import Block as Block
    from midend.ir.cfg_edit import CfgEdit as CfgEdit
    from midend.ir.cfg_edit import split_block as split_block
    from midend.ir.cfg_edit import split_edge as split_edge
    from midend.ir.function import Function as Function
    from midend.ir.instruction import Instruction as Instruction
    from midend.ir.module import Module as Module
    from midend.ir.types import Type as Type
    from midend.ir.value import Value as Value
    from midend.rewrite.expander import Expander as Expander
    from midend.rewrite.ssa_repair import SsaRepair as SsaRepair
    from midend.support.errors import ErasedValueError as ErasedValueError
    from midend.support.errors import IRError as IRError
    from midend.support.errors import MidendError as MidendError
    from midend.support.errors import StaleAnalysisError as StaleAnalysisError
    from midend.target.description import AddressingMode as AddressingMode
    from midend.target.description import HardwareLoop as HardwareLoop
    from midend.target.description import Target as Target
    from midend.target.machines import register_target as register_target
    from midend.workbench.analyses import alias as alias
    from midend.workbench.analyses import clone_blocks as clone_blocks
    from midend.workbench.analyses import dominators as dominators
    from midend.workbench.analyses import known_bits as known_bits
    from midend.workbench.analyses import loops as loops
    from midend.workbench.analyses import memory_ssa as memory_ssa
    from midend.workbench.analyses import post_dominators as post_dominators
    from midend.workbench.analyses import scalar_evolution as scalar_evolution
    from midend.workbench.analyses import value_range as value_range
    from midend.workbench.builder import Builder as Builder
    from midend.workbench.checking import check as check
    from midend.workbench.graphs import graph as graph
    from midend.workbench.making import add_function as add_function
    from midend.workbench.making import add_variable as add_variable
    from midend.workbench.making import constant as constant
    from midend.workbench.making import parse_type as parse_type
    from midend.workbench.modules import load as load
    from midend.workbench.modules import optimize as optimize
    from midend.workbench.modules import parse as parse
    from midend.workbench.modules import run as run
    from midend.workbench.modules import save as save
    from midend.workbench.modules import verify_module as verify_module
    from midend.workbench.native import from_llvmlite as from_llvmlite
    from midend.workbench.native import jit as jit
    from midend.workbench.native import new_module as new_module
    from midend.workbench.native import to_llvmlite as to_llvmlite
    from midend.workbench.passes import check_pass as check_pass
    from midend.workbench.passes import function_pass as function_pass
    from midend.workbench.passes import load_rules as load_rules
    from midend.workbench.passes import loop_pass as loop_pass
    from midend.workbench.passes import match as match
    from midend.workbench.passes import module_pass as module_pass
    from midend.workbench.passes import remark as remark

_EXPORTS = {
    "cfg.loops": "Loop",
    "interpret.stops": "RunError UndefinedBehaviour",
    "ir.block": "Block",
    "ir.cfg_edit": "CfgEdit split_block split_edge",
    "ir.function": "Function",
    "ir.instruction": "Instruction",
    "ir.module": "Module",
    "ir.types": "Type",
    "ir.value": "Value",
    "rewrite.expander": "Expander",
    "rewrite.ssa_repair": "SsaRepair",
    "support.errors": "ErasedValueError IRError MidendError StaleAnalysisError",
    "target.description": "AddressingMode HardwareLoop Target",
    "target.machines": "register_target",
    "workbench.analyses": """alias clone_blocks dominators known_bits loops memory_ssa post_dominators scalar_evolution
        value_range""",
    "workbench.builder": "Builder",
    "workbench.checking": "check",
    "workbench.graphs": "graph",
    "workbench.making": "add_function add_variable constant parse_type",
    "workbench.modules": "load optimize parse run save verify_module",
    "workbench.native": "from_llvmlite jit new_module to_llvmlite",
    "workbench.passes": "check_pass function_pass load_rules loop_pass match module_pass remark",
}
_HOMES = {name: home for home, names in _EXPORTS.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'midend' has no attribute '{name}'")
    import importlib

    # Whatever is asked for first, modules can then be printed, copied and pickled.
    importlib.import_module("midend.workbench.modules")
    from midend.workbench.docstrings import documented

    value = globals()[name] = documented(getattr(importlib.import_module(f"midend.{_HOMES[name]}"), name))
    return value


def __dir__() -> list[str]:
    return __all__
