"""Small modules cut from large ones, and random edits of their text that often leave them valid."""

import re

TOKEN = re.compile(r'"[^"\n]*"|[%@!#$]?[-\w.$]+|\S')
_ENTITY = re.compile(r"^define .*?^\}|^[^\s;][^\n]*", re.MULTILINE | re.DOTALL)
_NAME = re.compile(r'[%@!#$](?:[-\w.$]+|"[^"\n]*")')
_DEFINED = re.compile(r'(?:define|declare) [^@]*(@(?:[-\w.$]+|"[^"\n]*"))|(?:attributes )?(\S+) =')
_COMMENT = re.compile(r'^((?:[^;"\n]|"[^"\n]*")*);.*', re.MULTILINE)

# A word is replaced by another of its line.
_FAMILIES = [
    line.split()
    for line in """
    add sub mul udiv sdiv urem srem shl lshr ashr and or xor
    fadd fsub fmul fdiv frem
    eq ne ult ule ugt uge slt sle sgt sge
    oeq one olt ole ogt oge ueq une ord uno
    zext sext trunc bitcast ptrtoint inttoptr sitofp uitofp fptosi fptoui fpext fptrunc
    nsw nuw exact disjoint nneg samesign inbounds nusw volatile fast nnan ninf nsz reassoc
    true false undef poison null zeroinitializer
    tail musttail notail
    unordered monotonic acquire release acq_rel seq_cst
    internal private weak linkonce_odr available_externally external common
    global constant
    nounwind willreturn mustprogress noinline alwaysinline noreturn returns_twice convergent naked optsize
    noundef nonnull noalias readonly readnone writeonly returned signext inreg swifterror immarg
    """.strip().splitlines()
]
_FAMILY_OF = {word: family for family in _FAMILIES for word in family}
_TYPES = [
    *"i1 i2 i7 i8 i16 i32 i33 i64 i65 i128 i1000 half bfloat float double x86_fp80 fp128 ppc_fp128 ptr".split(),
    *[
        "ptr addrspace(1)",
        "<1 x i1>",
        "<4 x i32>",
        "<3 x i7>",
        "<2 x ptr>",
        "<2 x double>",
        "<vscale x 2 x i64>",
    ],
    *[
        "{}",
        "{ i8, ptr }",
        "<{ i1, i64 }>",
        "[0 x i8]",
        "[3 x i32]",
        "[4000000000 x i32]",
        "[99999999999 x {}]",
    ],
    *["<65536 x i8>", "i30000", 'target("t")', "token", "label", "void", "metadata"],
]
_NUMBERS = [0, 1, 2, 3, 7, 8, 31, 32, 63, 64, 255, 4096, *[(1 << bits) - 1 for bits in (31, 32, 40, 63, 64)]]
_TYPE = re.compile(r"i\d+|half|float|double|ptr")
_ANY_VALUE = ["undef", "poison", "zeroinitializer"]


def small_modules(text):
    """One module for each function, with what it refers to. One that has no function stays whole."""
    entities = _ENTITY.findall(_COMMENT.sub(r"\1", text))
    defining = {}
    for index, entity in enumerate(entities):
        if found := _DEFINED.match(entity):
            defining[found[1] or found[2]] = index
    always = [index for index, each in enumerate(entities) if each.startswith(("target ", "!llvm."))]
    modules = []
    for root in (index for index, each in enumerate(entities) if each.startswith("define ")):
        kept, pending = set(), [root, *always]
        while pending:
            if (index := pending.pop()) not in kept:
                kept.add(index)
                pending += [defining[name] for name in _NAME.findall(entities[index]) if name in defining]
        modules.append("".join(entities[index] + "\n" for index in sorted(kept)))
    return modules or ["\n".join(entities)]


def mutate_tokens(text, donor, random):
    """Drop, repeat or replace a few tokens, or put in some of the donor's. It knows no grammar."""
    spans = [found.span() for found in TOKEN.finditer(text)] or [(0, 0)]
    first = random.randrange(len(spans))
    start, end = spans[first][0], spans[min(first + random.choice([0, 0, 0, 1, 2, 5]), len(spans) - 1)][1]
    words = TOKEN.findall(donor) or [""]
    place = random.randrange(len(words))
    borrowed = " ".join(words[place : place + random.choice([1, 1, 2, 3, 8])])
    old = text[start:end]
    choices = ["", borrowed, f"{borrowed} {old}", f"{old} {old}", old * 300, str(_number(random))]
    return text[:start] + random.choices(choices, [4, 6, 6, 2, 0.2, 2])[0] + text[end:]


def mutate_rule(text, donor, random):
    """Replace a word of a rule by one of the donor's that looks like it, or take the donor's target."""
    if random.random() < 0.3:
        return text.partition("->")[0] + "->" + donor.partition("->")[2]
    spans = [found.span() for found in TOKEN.finditer(text)] or [(0, 0)]
    start, end = random.choice(spans)
    alike = [word for word in TOKEN.findall(donor) if word.islower() == text[start:end].islower()]
    words = [word for word in alike if word[0].isalnum() or word[0] == "%"]
    return text[:start] + random.choice([*words, *_FAMILY_OF.get(text[start:end], ["0"])]) + text[end:]


def mutate_module(text, donor, random):
    """Change a value, a type, a word or a line of a module."""
    edit = random.choices([_replace_word, _retype, _edit_line, _redirect], [8, 2, 3, 2])[0]
    return edit(text, donor, random)


def _number(random):
    return random.choice(_NUMBERS) * random.choice([1, 1, -1]) + random.choice([0, 0, 1, -1])


def _replace_word(text, donor, random):
    tokens = list(TOKEN.finditer(text))
    for token in random.sample(tokens, min(len(tokens), 20)):
        word = token[0]
        if text.startswith((" =", ":"), token.end()):
            continue
        if word in _FAMILY_OF:
            choices = [*_FAMILY_OF[word], f"{word} {random.choice(_FAMILIES[5])}", ""]
        elif _TYPE.fullmatch(word):
            choices = _TYPES if random.random() < 0.2 else []
        elif word[0] in "%@!" or word.lstrip("-").isdigit():
            sigil = word[0] if word[0] in "@!" else "%"
            names = [each[0] for each in tokens if each[0][0] == sigil] or _ANY_VALUE
            choices = [*random.choices(names, k=4), str(_number(random)), random.choice(_ANY_VALUE)]
        else:
            choices = []
        if choices:
            return text[: token.start()] + random.choice(choices) + text[token.end() :]
    return text


def _retype(text, donor, random):
    """Replace one type throughout. Numbers become splats where a vector may be wanted."""
    old, new = random.choice(_TYPE.findall(text) or ["i8"]), random.choice(_TYPES)
    if vector := re.fullmatch(r"<.* x (i\d+)>", new):
        literal = rf"(\b{old} (?:%[\w.]+, )?)(-?\d+)\b"
        text = re.sub(literal, rf"\1splat ({vector[1]}\0 \2)".replace(r"\0", "\0"), text)
    return re.sub(rf"(?<![\w.%]){old}\b(?!\0)", new, text).replace("\0", "")


def _edit_line(text, donor, random):
    lines = text.split("\n")
    line = random.choice(lines)
    place = random.randrange(len(lines))
    choice = random.randrange(4)
    if choice < 2:
        lines.remove(line)
    if choice == 2:
        line = re.sub(r"^(\s+)%[\w.]+ =", rf"\1%copy{random.randrange(1000)} =", line)
    if choice == 3:
        # The donor's instruction, on this module's values.
        names = re.findall(r"%[\w.]+", text) or ["undef"]
        line = re.sub(
            r"%[\w.]+(?![\w.]| =)", lambda _: random.choice(names), random.choice(donor.split("\n"))
        )
    if choice:
        lines.insert(place, line)
    return "\n".join(lines)


def _redirect(text, donor, random):
    """Give a jump a second target, whose phis get an entry for it."""
    blocks = re.split(r"^(?=[\w.]+:)", text, flags=re.MULTILINE)
    if len(blocks) < 3:
        return text
    source, target = random.randrange(1, len(blocks)), random.randrange(2, len(blocks))
    condition = random.choice([*re.findall(r"(%[\w.]+) = [if]cmp", text), "true", "false", "undef"])
    jump = f"br i1 {condition}, label %{blocks[target].partition(':')[0]}, label"
    blocks[source] = blocks[source].replace("br label", jump, 1)
    entry = rf"\g<0>, [ {random.choice(_ANY_VALUE)}, %{blocks[source].partition(':')[0]} ]"
    blocks[target] = re.sub(r"= phi .*\]", entry, blocks[target])
    return "".join(blocks)
