"""Attributes and metadata for generated code. They come from the schema, so that a new row is written at once."""

from __future__ import annotations

from functools import cache

from midend.ir.schema import attributes as attr
from midend.ir.schema import metadata as md
from midend.ir.schema.kinds import ABI, HINT, MEANING
from midend.support.errors import MidendError
from midend.testing.generator.writer import Writer
from midend.text.reader import parse_module
from midend.verify.verifier import verify_module

_TYPE_TAGS = """
!9000 = !{!"random types"}
!9001 = !{!"omnipotent char", !9000, i64 0}
!9002 = !{!"first", !9001, i64 0}
!9003 = !{!"second", !9001, i64 0}
!9004 = !{!"pair", !9002, i64 0, !9002, i64 8}
!9010 = !{!9001, !9001, i64 0}
!9011 = !{!9002, !9002, i64 0}
!9012 = !{!9003, !9003, i64 0}
!9013 = !{!9004, !9002, i64 0}
!9014 = !{!9004, !9002, i64 8}"""
_SCOPES = """
!9020 = distinct !{!9020}
!9021 = distinct !{!9021, !9020}
!9022 = distinct !{!9022, !9020}
!9023 = !{!9021}
!9024 = !{!9022}"""
_SCOPE_CLAIMS = [
    ", !alias.scope !9023",
    ", !noalias !9023",
    ", !alias.scope !9023, !noalias !9024",
    ", !alias.scope !9024, !noalias !9023",
]


def is_valid(text: str) -> bool:
    try:
        verify_module(parse_module(text))
    except MidendError:
        return False
    return True


@cache
def function_attributes() -> list[str]:
    """Those that need no payload and promise nothing, so that any function may have them."""
    names = [
        row.name.replace("*", "any")
        for row in attr.ROWS.values()
        if row.places & attr.FUNCTION and row.fact in (HINT, ABI, MEANING)
    ]
    return [name for name in names if is_valid(f"define i8 @f(i8 %x) {name} {{ ret i8 %x }}")]


@cache
def attachments() -> list[str]:
    """Likewise for any load or store."""
    body = "define void @f(ptr %p) {{ %x = load i8, ptr %p, !{0} !{{}} store i8 0, ptr %p, !{0} !{{}} ret void }}"
    names = [row.name for row in md.ROWS.values() if row.fact in (HINT, ABI) and row.name != md.DEBUG]
    return [name for name in names if is_valid(body.format(name))]


@cache
def loop_hints() -> list[str]:
    payloads = {md.NOTHING: [""], md.BOOLEAN: [", i1 true", ", i1 false"], md.NUMBER: [", i32 1", ", i32 4"]}
    return [
        f'!{{!"{md.LOOP_PREFIX}{row.name}"{payload}}}'
        for row in md.LOOP_PROPERTIES.values()
        if row.fact == HINT
        for payload in payloads.get(row.payload, [])
    ]


def function_attribute(writer: Writer) -> str:
    """Half are of the few that have traits, since those are what passes must heed."""
    if not writer.chance(writer.style.row_rate):
        return ""
    names = function_attributes()
    if writer.chance(0.5):
        names = [name for name in names if attr.attribute_row(name).traits]
    return " " + writer.one_of(names)


def access_claims(writer: Writer, pointer: str) -> str:
    """What an access says of others. Those through one pointer mostly say the same, and so do not lie."""
    style = writer.style
    if pointer not in writer.claims or writer.chance(0.15):
        claims = ""
        if style.has_type_tags and writer.chance(0.85):
            writer.declarations["type tags"] = _TYPE_TAGS
            claims += f", !tbaa !{writer.one_of([9010, 9011, 9011, 9011, 9012, 9012, 9012, 9013, 9014])}"
        if style.has_scopes and writer.chance(0.8):
            writer.declarations["scopes"] = _SCOPES
            claims += writer.one_of(_SCOPE_CLAIMS)
        writer.claims[pointer] = claims
    extra = f", !{writer.one_of(attachments())} !{{}}" if writer.chance(style.row_rate / 4) else ""
    return writer.claims[pointer] + extra


def declare_scopes(writer: Writer) -> None:
    """Once in a function, which has only the one pair of scopes."""
    if writer.style.has_scopes and not writer.has_declared_scopes and writer.chance(0.5):
        writer.has_declared_scopes = True
        writer.declarations["scopes"] = _SCOPES
        name = "@llvm.experimental.noalias.scope.decl"
        writer.declarations[name] = f"declare void {name}(metadata)"
        for scopes in ("!9023", "!9024"):
            writer.write(f"call void {name}(metadata {scopes})")
