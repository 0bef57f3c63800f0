"""The fields of each kind of specialized metadata node.

A field is `name=FORM`. A `!` after it makes it required, and `!!` also forbids `null`. A form is `uN` or `sN` (an
integer of N bits), `bool`, `string`, `any`, the prefix of its named constants, `node` (any metadata), or a key of
`_REFERENTS`.
"""

from __future__ import annotations

from typing import Final, final

from midend.ir.metadata import Metadata, MetadataNode, ValueMetadata

_PLACE: Final = "name=string scope=scope file=file line=u32"
_EXTENT: Final = "size=u64 align=u32 flags=DIFlag"
_BOUNDS: Final = "lowerBound=bound upperBound=bound stride=bound"

_SCHEMAS: Final = {
    "DILocation": "line=u32 column=u16 scope=local!! inlinedAt=location isImplicitCode=bool atomGroup=u64 atomRank=u8",
    "DIAssignID": "",
    "GenericDINode": "tag=DW_TAG_! header=string operands=any",
    "DISubrange": f"count=bound {_BOUNDS}",
    "DIGenericSubrange": f"count=bound {_BOUNDS}",
    "DISubrangeType": f"{_PLACE} baseType=type {_EXTENT} {_BOUNDS} bias=bound",
    "DIEnumerator": "name=string! value=any! isUnsigned=bool",
    "DIBasicType": f"tag=DW_TAG_ name=string {_EXTENT} encoding=DW_ATE_ num_extra_inhabitants=u32 dataSize=u32",
    "DIFixedPointType": f"tag=DW_TAG_ name=string {_EXTENT} encoding=DW_ATE_ kind=any factor=s64 "
    "numerator=any denominator=any",
    "DIStringType": "tag=DW_TAG_ name=string stringLength=node stringLengthExpression=node "
    "stringLocationExpression=node size=u64 align=u32 encoding=DW_ATE_",
    "DIDerivedType": f"tag=DW_TAG_! {_PLACE} baseType=type! {_EXTENT} offset=u64 extraData=node "
    "dwarfAddressSpace=u32 annotations=node ptrAuthKey=u8 ptrAuthIsAddressDiscriminated=bool "
    "ptrAuthExtraDiscriminator=u16 ptrAuthIsaPointer=bool ptrAuthAuthenticatesNullValues=bool",
    "DICompositeType": f"tag=DW_TAG_! {_PLACE} baseType=type {_EXTENT} offset=u64 elements=tuple "
    "runtimeLang=DW_LANG_ enumKind=any vtableHolder=type templateParams=parameters identifier=string "
    "discriminator=node dataLocation=node associated=node allocated=node rank=s64 annotations=node "
    "num_extra_inhabitants=u32 specification=node bitStride=node",
    "DISubroutineType": "flags=DIFlag cc=DW_CC_ types=tuple!",
    "DIFile": "filename=string! directory=string! checksumkind=CSK_ checksum=string source=string",
    "DICompileUnit": "language=DW_LANG_ sourceLanguageName=DW_LNAME_ sourceLanguageVersion=u32 file=file!! "
    "producer=string isOptimized=bool flags=string runtimeVersion=u32 splitDebugFilename=string "
    "emissionKind=any enums=tuple retainedTypes=tuple globals=tuple imports=tuple macros=tuple dwoId=u64 "
    "splitDebugInlining=bool debugInfoForProfiling=bool nameTableKind=any rangesBaseAddress=bool "
    "sysroot=string sdk=string",
    "DISubprogram": f"{_PLACE} linkageName=string type=signature isLocal=bool isDefinition=bool scopeLine=u32 "
    "containingType=type virtuality=DW_VIRTUALITY_ virtualIndex=u32 thisAdjustment=s32 flags=DIFlag "
    "spFlags=DISPFlag isOptimized=bool unit=unit templateParams=parameters declaration=node retainedNodes=tuple "
    "thrownTypes=types annotations=node targetFuncName=string keyInstructions=bool",
    "DILexicalBlock": "scope=local!! file=file line=u32 column=u16",
    "DILexicalBlockFile": "scope=local!! file=file discriminator=u32!",
    "DICommonBlock": "scope=node! declaration=node name=string file=file line=u32",
    "DINamespace": "scope=node! name=string exportSymbols=bool",
    "DIMacro": "type=DW_MACINFO_! line=u32 name=string! value=string",
    "DIMacroFile": "type=DW_MACINFO_ line=u32 file=file! nodes=tuple",
    "DIModule": "scope=node! name=string! configMacros=string includePath=string apinotes=string file=file "
    "line=u32 isDecl=bool",
    "DITemplateTypeParameter": "name=string type=type! defaulted=bool",
    "DITemplateValueParameter": "tag=DW_TAG_ name=string type=type defaulted=bool value=node!",
    "DIGlobalVariable": f"{_PLACE} linkageName=string type=type isLocal=bool isDefinition=bool "
    "templateParams=parameters declaration=node align=u32 annotations=node",
    "DILocalVariable": "scope=local!! name=string arg=u16 file=file line=u32 type=type flags=DIFlag align=u32 "
    "annotations=node",
    "DILabel": "scope=local!! name=string! file=file! line=u32! column=u16 isArtificial=bool coroSuspendIdx=u32",
    "DIGlobalVariableExpression": "var=node! expr=node!",
    "DIObjCProperty": "name=string file=file line=u32 setter=string getter=string attributes=u32 type=type",
    "DIImportedEntity": "tag=DW_TAG_! scope=node! entity=node file=file line=u32 name=string elements=node",
}

_TYPES: Final = (
    "DIBasicType DIDerivedType DICompositeType DISubroutineType DIStringType DIFixedPointType DISubrangeType"
)
_LOCAL_SCOPES: Final = "DISubprogram DILexicalBlock DILexicalBlockFile"
# The kinds of node that a field may refer to. In braces: a tuple of them, or of anything.
_REFERENTS: Final = {
    "type": _TYPES,
    "signature": "DISubroutineType",
    "file": "DIFile",
    "unit": "DICompileUnit",
    "location": "DILocation",
    "local": _LOCAL_SCOPES,
    "scope": f"{_TYPES} {_LOCAL_SCOPES} DIFile DICompileUnit DINamespace DIModule DICommonBlock",
    "bound": "DILocalVariable DIGlobalVariable DIExpression DIDerivedType",
    "tuple": "{}",
    "types": "{" + _TYPES + "}",
    "parameters": "{DITemplateTypeParameter DITemplateValueParameter}",
}
# Fields that only a node with one of these tags may have.
_TAGS: Final = {
    **dict.fromkeys("allocated associated dataLocation rank".split(), "DW_TAG_array_type"),
    "dwarfAddressSpace": "DW_TAG_pointer_type DW_TAG_reference_type DW_TAG_rvalue_reference_type",
}

NUMBER: Final = 0
BOOLEAN: Final = 1
STRING: Final = 2
NODE: Final = 3
NOT_NULL: Final = 4
NAMED: Final = 5
ANY: Final = 6

_FORMS: Final = {"bool": BOOLEAN, "string": STRING, "node": NODE, "any": ANY}


@final
class Field:
    def __init__(self, name: str, description: str, bit: int) -> None:
        form = description.rstrip("!")
        referents = _REFERENTS.get(form, "")
        self.name = name
        self.bit = bit
        self.prefix = form
        self.is_checked = referents != ""
        self.is_tuple = referents.startswith("{")
        self.kinds = set(referents.strip("{}").split())
        self.tags = _TAGS.get(name, "").split()
        if form == "bound":
            form = "s64"
        elif referents:
            form = "node"
        self.form = _FORMS.get(form, NUMBER if form[1:].isdigit() else NAMED)
        if description.endswith("!!"):
            self.form = NOT_NULL
        width = int(form[1:]) if self.form == NUMBER else 16 if form.startswith("DW_") else 32
        signed = self.form == NUMBER and form[0] == "s"
        self.lowest = -(1 << width - 1) if signed else 0
        self.highest = self.lowest + (1 << width) - 1
        # Sizes and bounds may be computed when the program runs.
        is_size = self.form == NUMBER and width == 64 and name not in ("atomGroup", "dwoId")
        self.takes_metadata = is_size or self.form in (NODE, NOT_NULL, ANY)

    def admits(self, operand: Metadata) -> bool:
        if not isinstance(operand, MetadataNode):
            return self.form == NUMBER and isinstance(operand, ValueMetadata)
        if not self.is_tuple:
            return operand.kind in self.kinds
        if self.kinds:
            for member in operand.operands:
                if not isinstance(member, MetadataNode) or member.kind not in self.kinds:
                    return False
        return not operand.kind


@final
class Schema:
    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.fields: dict[str, Field] = {}
        # Sets of fields, as bits.
        self.required = 0
        self.tied_to_tags = 0
        for index, item in enumerate(_SCHEMAS[kind].split()):
            name, _, description = item.partition("=")
            self.fields[name] = Field(name, description, 1 << index)
            self.required |= description.endswith("!") << index
            self.tied_to_tags |= (name in _TAGS) << index


_PARSED: Final[dict[str, Schema]] = {}


def find_schema(kind: str) -> Schema | None:
    found = _PARSED.get(kind)
    if found is None and kind in _SCHEMAS:
        found = _PARSED[kind] = Schema(kind)
    return found
