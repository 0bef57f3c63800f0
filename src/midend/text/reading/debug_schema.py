"""The fields of each kind of specialized metadata node.

A field is `name=FORM`, and a `!` after it makes it required. A form is `uN` or `sN` (an integer of N bits),
`bool`, `string`, `node` (metadata or null), `scope` (never null), `any`, or the prefix of its named constants.
"""

from __future__ import annotations

from typing import Final, final

_PLACE: Final = "name=string scope=node file=node line=u32"
_EXTENT: Final = "size=u64 align=u32 flags=DIFlag"
_BOUNDS: Final = "lowerBound=s64 upperBound=s64 stride=s64"

_SCHEMAS: Final = {
    "DILocation": "line=u32 column=u16 scope=scope! inlinedAt=node isImplicitCode=bool atomGroup=u64 atomRank=u8",
    "DIAssignID": "",
    "GenericDINode": "tag=DW_TAG_! header=string operands=any",
    "DISubrange": f"count=s64 {_BOUNDS}",
    "DIGenericSubrange": f"count=s64 {_BOUNDS}",
    "DISubrangeType": f"{_PLACE} baseType=node {_EXTENT} {_BOUNDS} bias=s64",
    "DIEnumerator": "name=string! value=any! isUnsigned=bool",
    "DIBasicType": f"tag=DW_TAG_ name=string {_EXTENT} encoding=DW_ATE_ num_extra_inhabitants=u32 dataSize=u32",
    "DIFixedPointType": f"tag=DW_TAG_ name=string {_EXTENT} encoding=DW_ATE_ kind=any factor=s64 "
    "numerator=any denominator=any",
    "DIStringType": "tag=DW_TAG_ name=string stringLength=node stringLengthExpression=node "
    "stringLocationExpression=node size=u64 align=u32 encoding=DW_ATE_",
    "DIDerivedType": f"tag=DW_TAG_! {_PLACE} baseType=node! {_EXTENT} offset=u64 extraData=node "
    "dwarfAddressSpace=u32 annotations=node ptrAuthKey=u8 ptrAuthIsAddressDiscriminated=bool "
    "ptrAuthExtraDiscriminator=u16 ptrAuthIsaPointer=bool ptrAuthAuthenticatesNullValues=bool",
    "DICompositeType": f"tag=DW_TAG_! {_PLACE} baseType=node {_EXTENT} offset=u64 elements=node "
    "runtimeLang=DW_LANG_ enumKind=any vtableHolder=node templateParams=node identifier=string "
    "discriminator=node dataLocation=node associated=node allocated=node rank=s64 annotations=node "
    "num_extra_inhabitants=u32 specification=node bitStride=node",
    "DISubroutineType": "flags=DIFlag cc=DW_CC_ types=node!",
    "DIFile": "filename=string! directory=string! checksumkind=CSK_ checksum=string source=string",
    "DICompileUnit": "language=DW_LANG_ sourceLanguageName=DW_LNAME_ sourceLanguageVersion=u32 file=scope! "
    "producer=string isOptimized=bool flags=string runtimeVersion=u32 splitDebugFilename=string "
    "emissionKind=any enums=node retainedTypes=node globals=node imports=node macros=node dwoId=u64 "
    "splitDebugInlining=bool debugInfoForProfiling=bool nameTableKind=any rangesBaseAddress=bool "
    "sysroot=string sdk=string",
    "DISubprogram": f"{_PLACE} linkageName=string type=node isLocal=bool isDefinition=bool scopeLine=u32 "
    "containingType=node virtuality=DW_VIRTUALITY_ virtualIndex=u32 thisAdjustment=s32 flags=DIFlag "
    "spFlags=DISPFlag isOptimized=bool unit=node templateParams=node declaration=node retainedNodes=node "
    "thrownTypes=node annotations=node targetFuncName=string keyInstructions=bool",
    "DILexicalBlock": "scope=scope! file=node line=u32 column=u16",
    "DILexicalBlockFile": "scope=scope! file=node discriminator=u32!",
    "DICommonBlock": "scope=node! declaration=node name=string file=node line=u32",
    "DINamespace": "scope=node! name=string exportSymbols=bool",
    "DIMacro": "type=DW_MACINFO_! line=u32 name=string! value=string",
    "DIMacroFile": "type=DW_MACINFO_ line=u32 file=node! nodes=node",
    "DIModule": "scope=node! name=string! configMacros=string includePath=string apinotes=string file=node "
    "line=u32 isDecl=bool",
    "DITemplateTypeParameter": "name=string type=node! defaulted=bool",
    "DITemplateValueParameter": "tag=DW_TAG_ name=string type=node defaulted=bool value=node!",
    "DIGlobalVariable": f"{_PLACE} linkageName=string type=node isLocal=bool isDefinition=bool "
    "templateParams=node declaration=node align=u32 annotations=node",
    "DILocalVariable": "scope=scope! name=string arg=u16 file=node line=u32 type=node flags=DIFlag align=u32 "
    "annotations=node",
    "DILabel": "scope=scope! name=string! file=node! line=u32! column=u16 isArtificial=bool coroSuspendIdx=u32",
    "DIGlobalVariableExpression": "var=node! expr=node!",
    "DIObjCProperty": "name=string file=node line=u32 setter=string getter=string attributes=u32 type=node",
    "DIImportedEntity": "tag=DW_TAG_! scope=node! entity=node file=node line=u32 name=string elements=node",
}

NUMBER: Final = 0
BOOLEAN: Final = 1
STRING: Final = 2
NODE: Final = 3
SCOPE: Final = 4
NAMED: Final = 5
ANY: Final = 6

_FORMS: Final = {"bool": BOOLEAN, "string": STRING, "node": NODE, "scope": SCOPE, "any": ANY}


@final
class Field:
    def __init__(self, name: str, form: str, bit: int) -> None:
        self.name = name
        self.bit = bit
        self.prefix = form
        self.form = _FORMS.get(form, NUMBER if form[1:].isdigit() else NAMED)
        width = int(form[1:]) if self.form == NUMBER else 16 if form.startswith("DW_") else 32
        signed = self.form == NUMBER and form[0] == "s"
        self.lowest = -(1 << width - 1) if signed else 0
        self.highest = self.lowest + (1 << width) - 1
        # Sizes and bounds may be computed when the program runs.
        self.takes_metadata = self.form in (NODE, SCOPE, ANY) or (self.form == NUMBER and width == 64)


@final
class Schema:
    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.fields: dict[str, Field] = {}
        self.required = 0
        for index, item in enumerate(_SCHEMAS[kind].split()):
            name, _, form = item.partition("=")
            self.fields[name] = Field(name, form.removesuffix("!"), 1 << index)
            self.required |= form.endswith("!") << index


_PARSED: Final[dict[str, Schema]] = {}


def find_schema(kind: str) -> Schema | None:
    found = _PARSED.get(kind)
    if found is None and kind in _SCHEMAS:
        found = _PARSED[kind] = Schema(kind)
    return found
