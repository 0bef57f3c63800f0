"""The inliner's work is bounded where each inlined call brings in several more that look cheap."""

from midend.pipeline.manager import run_pipeline
from midend.text.reader import parse_module


def test_a_cycle_of_cheap_calls_does_not_grow_exponentially():
    count = 14
    text = "declare void @work()\ndefine void @root() {\ncall void @f0(i1 true)\nret void\n}\n"
    for index in range(count):
        text += f"define void @f{index}(i1 %x) {{\nbr i1 %x, label %cheap, label %costly\ncheap:\n"
        text += "".join(f"call void @f{(index + step) % count}(i1 %x)\n" for step in (1, 2, 3))
        text += "ret void\ncostly:\n" + "call void @work()\n" * 30 + "ret void\n}\n"
    module = parse_module(text)
    run_pipeline(module, "inline", [])
    assert 3 < len(module.functions["root"].instructions) < 1000
