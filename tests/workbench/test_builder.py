"""Modules made from nothing. LLVM must accept each."""

import midend
from midend.ir import opcodes


def as_llvm_reads(module):
    return str(midend.from_llvmlite(midend.to_llvmlite(module)))


def test_the_builder_has_every_instruction():
    words = {name.rstrip("_") for name in dir(midend.Builder)} | {"getelementptr"}
    assert set(opcodes.BY_NAME) - words == set()


def test_rare_instructions_are_valid(module):
    function = module.add_function("rare", "i32", {"p": "ptr", "v": "<2 x i32>"})
    function.personality = module.add_function("personality", "i32", variadic=True)
    p, v = function.arguments
    p.add_attribute("noalias align 16")
    function.add_attribute('noinline "key"="value"')
    entry, normal, pad, other = (function.add_block() for _ in range(4))
    b = midend.Builder(at_end=entry)
    lane = b.extractelement(b.shufflevector(b.insertelement(v, 7, 0), v, [3, "poison", 0]), 2)
    pair = b.insertvalue(b.load("%pair", b.alloca("[2 x %pair]")), lane, 0)
    b.store(b.extractvalue(pair, 1), b.gep("%pair", p, [0, 1]), ordering="release", align=8)
    b.cmpxchg(p, b.atomicrmw("umax", p, b.freeze(b.va_arg(p, "i32"))), 1)
    b.fence()
    chosen = b.select(b.fcmp("olt", b.fneg(b.sitofp(lane, "float"), "fast"), 0.5), lane, 3)
    result = b.invoke(module.functions["g"], [b.intrinsic("smax", "i32", [lane, chosen])], normal, pad)
    b = midend.Builder(at_end=pad)
    b.resume(b.landingpad("{ ptr, i32 }", cleanup=True))
    midend.Builder(at_end=normal).switch(result, other, {-1: other})
    b = midend.Builder(at_end=other)
    b.ret(b.phi("i32", {normal: 4}))
    text = as_llvm_reads(module)
    assert "cmpxchg" in text and "ptr noalias align 16 %p" in text and '"key"="value"' in text


def test_funclets():
    module = midend.Module(triple="x86_64-pc-windows-msvc")
    work, function = module.add_function("work"), module.add_function("guarded")
    function.personality = module.add_function("__CxxFrameHandler3", "i32", variadic=True)
    entry, dispatch, handler, cleanup, done = (function.add_block() for _ in range(5))
    midend.Builder(at_end=entry).invoke(work, [], done, dispatch)
    switch = midend.Builder(at_end=dispatch).catchswitch(None, [handler], cleanup)
    b = midend.Builder(at_end=handler)
    pad = b.catchpad(switch, [midend.constant("ptr", None), midend.constant("i32", 64)])
    b.call(work, funclet=pad)
    b.catchret(pad, done)
    b = midend.Builder(at_end=cleanup)
    b.cleanupret(b.cleanuppad(None))
    midend.Builder(at_end=done).ret()
    text = as_llvm_reads(module)
    assert all(word in text for word in ("catchswitch within none", '"funclet"(token', "unwind to caller"))


def test_callbr_and_indirectbr_run():
    module = midend.Module()
    function = module.add_function("choose", "i32", {"c": "i1"})
    entry, jump, first, second = (function.add_block() for _ in range(4))
    midend.Builder(at_end=entry).callbr(
        midend.inline_assembly("", "!i"), [], [jump, second], signature="void ()"
    )
    b = midend.Builder(at_end=jump)
    b.indirectbr(b.select(function["c"], first.address(), second.address()), [first, second])
    midend.Builder(at_end=first).ret(1)
    midend.Builder(at_end=second).ret(2)
    choose = midend.jit(module).choose
    assert (choose(True), choose(False)) == (1, 2)
