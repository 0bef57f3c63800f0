"""One row for each opcode. Every value has its row in `row`; for a bare opcode, use `ROWS[opcode]`."""

from __future__ import annotations

from typing import Final, final

from midend.ir.flags import DISJOINT, EXACT, FAST, INBOUNDS, NNEG, NSW, NUSW, NUW, SAMESIGN
from midend.ir.schema.kinds import ALL_EFFECTS, MAY_TRAP, MAY_UNWIND, OBSERVABLE, READS, WRITES

_WRAPS: Final = NUW | NSW
_SYNCHRONIZES: Final = READS | WRITES | MAY_TRAP | OBSERVABLE
_UNWINDS: Final = MAY_TRAP | MAY_UNWIND | OBSERVABLE

# In the order of the numbers in `opcodes`: the name, its groups, the flags that it may have, and its effects. Those of
# a call or an access are the worst case, which `effects` narrows.
_TABLE: Final[list[tuple[str, str, int, int]]] = [
    ("constant_int", "constant literal", 0, 0),
    ("constant_float", "constant literal", 0, 0),
    ("zero", "constant literal uniform", 0, 0),
    ("undef", "constant literal uniform", 0, 0),
    ("poison", "constant literal uniform", 0, 0),
    ("splat", "constant composite uniform", 0, 0),
    ("aggregate", "constant composite", 0, 0),
    ("bytes", "constant composite", 0, 0),
    ("expression", "constant composite", 0, 0),
    ("block_address", "constant", 0, 0),
    ("function", "constant global", 0, 0),
    ("variable", "constant global", 0, 0),
    ("alias", "constant global", 0, 0),
    ("argument", "other", 0, 0),
    ("block", "other", 0, 0),
    ("inline_asm", "other", 0, 0),
    ("metadata", "other", 0, 0),
    ("placeholder", "other", 0, 0),
    ("ret", "terminator", 0, MAY_TRAP),
    ("br", "terminator branch", 0, MAY_TRAP),
    ("switch", "terminator branch", 0, MAY_TRAP),
    ("indirectbr", "terminator branch", 0, MAY_TRAP),
    ("invoke", "terminator", 0, ALL_EFFECTS),
    ("callbr", "terminator", 0, ALL_EFFECTS),
    ("resume", "terminator", 0, _UNWINDS),
    ("catchswitch", "terminator pad", 0, _UNWINDS),
    ("catchret", "terminator", 0, _SYNCHRONIZES),
    ("cleanupret", "terminator", 0, _UNWINDS),
    ("unreachable", "terminator", 0, MAY_TRAP),
    ("add", "integer ring commutative", _WRAPS, 0),
    ("sub", "integer ring", _WRAPS, 0),
    ("mul", "integer ring commutative", _WRAPS, 0),
    ("udiv", "integer division", EXACT, MAY_TRAP),
    ("sdiv", "integer division", EXACT, MAY_TRAP),
    ("urem", "integer division", 0, MAY_TRAP),
    ("srem", "integer division", 0, MAY_TRAP),
    ("shl", "integer shift", _WRAPS, 0),
    ("lshr", "integer shift", EXACT, 0),
    ("ashr", "integer shift", EXACT, 0),
    ("and", "integer bitwise commutative", 0, 0),
    ("or", "integer bitwise commutative", DISJOINT, 0),
    ("xor", "integer bitwise commutative", 0, 0),
    ("fadd", "float commutative", FAST, 0),
    ("fsub", "float", FAST, 0),
    ("fmul", "float commutative", FAST, 0),
    ("fdiv", "float", FAST, 0),
    ("frem", "float", FAST, 0),
    ("trunc", "resize", _WRAPS, 0),
    ("zext", "resize", NNEG, 0),
    ("sext", "resize", 0, 0),
    ("fptrunc", "float_cast", FAST, 0),
    ("fpext", "float_cast", FAST, 0),
    ("fptoui", "float_cast", 0, 0),
    ("fptosi", "float_cast", 0, 0),
    ("uitofp", "float_cast", NNEG, 0),
    ("sitofp", "float_cast", 0, 0),
    ("ptrtoint", "reinterpretation", 0, 0),
    ("ptrtoaddr", "reinterpretation", 0, 0),
    ("inttoptr", "reinterpretation", 0, 0),
    ("bitcast", "reinterpretation", 0, 0),
    ("addrspacecast", "reinterpretation", 0, 0),
    ("fneg", "elementary", FAST, 0),
    ("icmp", "elementary comparison", SAMESIGN, 0),
    ("fcmp", "elementary comparison", FAST, 0),
    ("select", "elementary", FAST, 0),
    ("getelementptr", "address", INBOUNDS | NUSW | NUW, 0),
    ("extractelement", "lanes", 0, 0),
    ("insertelement", "lanes", 0, 0),
    ("shufflevector", "lanes", 0, 0),
    ("extractvalue", "members", 0, 0),
    ("insertvalue", "members", 0, 0),
    ("freeze", "freeze", 0, 0),
    ("phi", "phi", FAST, 0),
    ("call", "", FAST, ALL_EFFECTS),
    ("alloca", "", 0, 0),
    ("load", "access", 0, ALL_EFFECTS & ~MAY_UNWIND),
    ("store", "access", 0, ALL_EFFECTS & ~MAY_UNWIND),
    ("fence", "", 0, _SYNCHRONIZES),
    ("cmpxchg", "access", 0, ALL_EFFECTS & ~MAY_UNWIND),
    ("atomicrmw", "access", 0, ALL_EFFECTS & ~MAY_UNWIND),
    ("va_arg", "", 0, READS | WRITES | MAY_TRAP),
    ("landingpad", "pad", 0, MAY_TRAP | OBSERVABLE),
    ("catchpad", "pad", 0, _SYNCHRONIZES),
    ("cleanuppad", "pad", 0, MAY_TRAP | OBSERVABLE),
    ("dso_local_equivalent", "other", 0, 0),
    ("no_cfi", "other", 0, 0),
    ("ptrauth", "other", 0, 0),
]


@final
class OpcodeRow:
    def __init__(self, name: str, groups: list[str], flags: int, effects: int) -> None:
        self.name = name
        self.flags = flags
        self.effects = effects

        self.is_constant = "constant" in groups
        self.is_global = "global" in groups
        # A number, zero, undef or poison.
        self.is_literal = "literal" in groups
        # As a vector, it has the same value in every lane.
        self.is_uniform = "uniform" in groups
        self.is_composite = "composite" in groups
        self.is_instruction = not self.is_constant and "other" not in groups

        self.is_terminator = "terminator" in groups
        # `br`, `switch` or `indirectbr`: it only chooses a successor.
        self.is_branch = "branch" in groups
        # It must come first, after the phis, in a block that only unwinding enters.
        self.is_pad = "pad" in groups
        self.is_access = "access" in groups

        self.is_integer_binary = "integer" in groups
        self.is_float_binary = "float" in groups
        self.is_binary = self.is_integer_binary or self.is_float_binary
        # `add`, `sub` or `mul`: the low bits of the result depend on those of the operands alone.
        self.is_ring = "ring" in groups
        # An integer operation that is no ring operation or `xor`.
        self.is_nonlinear = self.is_integer_binary and not self.is_ring and name != "xor"
        # Integer division or remainder.
        self.is_division = "division" in groups
        self.is_shift = "shift" in groups
        self.is_bitwise = "bitwise" in groups
        self.is_commutative = "commutative" in groups
        self.is_comparison = "comparison" in groups

        # `trunc`, `zext` or `sext`.
        self.is_resize = "resize" in groups
        # A conversion from or to a float.
        self.is_float_cast = "float_cast" in groups
        # `bitcast`, or a cast from or to a pointer.
        self.is_reinterpretation = "reinterpretation" in groups
        self.is_cast = self.is_resize or self.is_float_cast or self.is_reinterpretation
        # `extractelement`, `insertelement` or `shufflevector`.
        self.moves_lanes = "lanes" in groups

        # Each of these four holds the one before. A division among them may still trap.
        # A binary operation, a cast, `fneg`, a comparison or `select`.
        self.is_elementary = self.is_binary or self.is_cast or "elementary" in groups
        # Its result is a function of its operands.
        self.is_arithmetic = (
            self.is_elementary or self.moves_lanes or "address" in groups or "members" in groups
        )
        # Or it is `freeze`, of which two copies may differ.
        self.is_computation = self.is_arithmetic or "freeze" in groups
        # Or it is a phi: it touches no memory, and control goes on.
        self.is_pure = self.is_computation or "phi" in groups

        # Its value comes from outside the function's arithmetic, so only attributes and metadata speak of it.
        self.is_opaque = name == "argument" or (self.is_instruction and not self.is_pure)
        # Its value may be simplified, or it may be erased when it is unused, without a look at the CFG.
        self.gives_value = self.is_pure or name in ("call", "alloca", "load")

        # On vectors it works on each lane alone, so it widens by its types, with its flags. A `bitcast` does so only
        # if it keeps the number of lanes.
        self.is_lane_wise = self.is_elementary or "address" in groups or "freeze" in groups or "phi" in groups


ROWS: Final[list[OpcodeRow]] = [
    OpcodeRow(name, groups.split(), flags, effects) for name, groups, flags, effects in _TABLE
]
# Rules number intrinsics after the opcodes. Those numbers have no properties.
ROWS.extend([OpcodeRow("", ["other"], 0, 0)] * (256 - len(ROWS)))
