"""LLVM's mid-end in Python. The names here are the public API; the modules below may change.

Start with `load` or `parse`, `optimize`, `function_pass`, `match` and `Builder`. Each name is imported on first
use, so that the commands start quickly.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from midend.interpret.stops import RunError as RunError
    from midend.interpret.stops import UndefinedBehaviour as UndefinedBehaviour
    from midend.interpret.stops import Unwind as Unwind
    from midend.support.errors import ErasedValueError as ErasedValueError
    from midend.support.errors import IRError as IRError
    from midend.support.errors import MidendError as MidendError
    from midend.support.errors import StaleAnalysisError as StaleAnalysisError
    from midend.workbench.analyses import KnownBits as KnownBits
    from midend.workbench.analyses import MemoryAccess as MemoryAccess
    from midend.workbench.analyses import MemorySSA as MemorySSA
    from midend.workbench.analyses import Range as Range
    from midend.workbench.analyses import alias as alias
    from midend.workbench.analyses import known_bits as known_bits
    from midend.workbench.analyses import memory_ssa as memory_ssa
    from midend.workbench.analyses import mod_ref as mod_ref
    from midend.workbench.analyses import value_range as value_range
    from midend.workbench.attributes import Argument as Argument
    from midend.workbench.attributes import Parameter as Parameter
    from midend.workbench.blocks import Block as Block
    from midend.workbench.blocks import CfgEdit as CfgEdit
    from midend.workbench.blocks import clone_blocks as clone_blocks
    from midend.workbench.blocks import split_block as split_block
    from midend.workbench.blocks import split_edge as split_edge
    from midend.workbench.builder import Builder as Builder
    from midend.workbench.calls import call_graph as call_graph
    from midend.workbench.calls import inline as inline
    from midend.workbench.calls import optimize_function as optimize_function
    from midend.workbench.checking import Result as Result
    from midend.workbench.checking import check as check
    from midend.workbench.evolution import CertainCount as CertainCount
    from midend.workbench.evolution import ExitCount as ExitCount
    from midend.workbench.evolution import ScalarEvolution as ScalarEvolution
    from midend.workbench.evolution import UpperBound as UpperBound
    from midend.workbench.evolution import scalar_evolution as scalar_evolution
    from midend.workbench.expressions import Expression as Expression
    from midend.workbench.expressions import Unknown as Unknown
    from midend.workbench.globals import Function as Function
    from midend.workbench.globals import Global as Global
    from midend.workbench.globals import Variable as Variable
    from midend.workbench.graphs import Graph as Graph
    from midend.workbench.graphs import graph as graph
    from midend.workbench.instructions import Instruction as Instruction
    from midend.workbench.loops import DominatorTree as DominatorTree
    from midend.workbench.loops import Loop as Loop
    from midend.workbench.loops import Loops as Loops
    from midend.workbench.loops import dominators as dominators
    from midend.workbench.loops import loops as loops
    from midend.workbench.loops import post_dominators as post_dominators
    from midend.workbench.metadata import Metadata as Metadata
    from midend.workbench.modules import Module as Module
    from midend.workbench.modules import load as load
    from midend.workbench.modules import parse as parse
    from midend.workbench.modules import save as save
    from midend.workbench.motion import can_speculate as can_speculate
    from midend.workbench.motion import merge as merge
    from midend.workbench.motion import sink as sink
    from midend.workbench.motion import speculate as speculate
    from midend.workbench.native import Compiled as Compiled
    from midend.workbench.native import from_llvmlite as from_llvmlite
    from midend.workbench.native import jit as jit
    from midend.workbench.native import to_llvmlite as to_llvmlite
    from midend.workbench.optimizing import Change as Change
    from midend.workbench.optimizing import Remark as Remark
    from midend.workbench.optimizing import Report as Report
    from midend.workbench.optimizing import optimize as optimize
    from midend.workbench.passes import check_pass as check_pass
    from midend.workbench.passes import function_pass as function_pass
    from midend.workbench.passes import loop_pass as loop_pass
    from midend.workbench.passes import match as match
    from midend.workbench.passes import module_pass as module_pass
    from midend.workbench.passes import remark as remark
    from midend.workbench.rewriting import Expander as Expander
    from midend.workbench.rewriting import SsaRepair as SsaRepair
    from midend.workbench.rules import load_rules as load_rules
    from midend.workbench.running import Pointer as Pointer
    from midend.workbench.running import RunResult as RunResult
    from midend.workbench.running import run as run
    from midend.workbench.scheduling import Dependence as Dependence
    from midend.workbench.scheduling import dependences as dependences
    from midend.workbench.scheduling import distribute as distribute
    from midend.workbench.scheduling import fuse as fuse
    from midend.workbench.scheduling import interchange as interchange
    from midend.workbench.scheduling import peel as peel
    from midend.workbench.scheduling import tile as tile
    from midend.workbench.scheduling import unroll as unroll
    from midend.workbench.scheduling import unroll_and_jam as unroll_and_jam
    from midend.workbench.scheduling import vectorize as vectorize
    from midend.workbench.targets import AddressingMode as AddressingMode
    from midend.workbench.targets import Core as Core
    from midend.workbench.targets import HardwareLoop as HardwareLoop
    from midend.workbench.targets import Target as Target
    from midend.workbench.targets import VectorUnit as VectorUnit
    from midend.workbench.targets import register_target as register_target
    from midend.workbench.value_types import Type as Type
    from midend.workbench.value_types import parse_type as parse_type
    from midend.workbench.values import Constant as Constant
    from midend.workbench.values import Handle as Handle
    from midend.workbench.values import Use as Use
    from midend.workbench.values import Value as Value
    from midend.workbench.values import constant as constant
    from midend.workbench.values import inline_assembly as inline_assembly

_EXPORTS = {
    "interpret.stops": "RunError UndefinedBehaviour Unwind",
    "support.errors": "ErasedValueError IRError MidendError StaleAnalysisError",
    "workbench.analyses": "KnownBits MemoryAccess MemorySSA Range alias known_bits memory_ssa mod_ref value_range",
    "workbench.attributes": "Argument Parameter",
    "workbench.blocks": "Block CfgEdit clone_blocks split_block split_edge",
    "workbench.builder": "Builder",
    "workbench.checking": "Result check",
    "workbench.evolution": "CertainCount ExitCount ScalarEvolution UpperBound scalar_evolution",
    "workbench.expressions": "Expression Unknown",
    "workbench.globals": "Function Global Variable",
    "workbench.graphs": "Graph graph",
    "workbench.instructions": "Instruction",
    "workbench.loops": "DominatorTree Loop Loops dominators loops post_dominators",
    "workbench.modules": "Module load parse save",
    "workbench.native": "Compiled from_llvmlite jit to_llvmlite",
    "workbench.optimizing": "Change Remark Report optimize",
    "workbench.passes": "check_pass function_pass loop_pass match module_pass remark",
    "workbench.rewriting": "Expander SsaRepair",
    "workbench.calls": "call_graph inline optimize_function",
    "workbench.metadata": "Metadata",
    "workbench.motion": "can_speculate merge sink speculate",
    "workbench.scheduling": """Dependence dependences distribute fuse interchange peel tile unroll unroll_and_jam
        vectorize""",
    "workbench.rules": "load_rules",
    "workbench.running": "Pointer RunResult run",
    "workbench.targets": "AddressingMode Core HardwareLoop Target VectorUnit register_target",
    "workbench.value_types": "Type parse_type",
    "workbench.values": "Constant Handle Use Value constant inline_assembly",
}
_HOMES = {name: home for home, names in _EXPORTS.items() for name in names.split()}

# Hidden, or a type checker would take any misspelt name for an export.
if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'midend' has no attribute '{name}'")
        import importlib

        value = globals()[name] = getattr(importlib.import_module(f"midend.{_HOMES[name]}"), name)
        return value

    def __dir__():
        return __all__
