"""The dependences of small nests, against trying every pair of trips."""

import itertools
import random

import islpy
import pytest

import midend
from midend.analysis.dependence.inequalities import may_be_solved


def nest(sizes, accesses):
    """Two loops over `[32 x i32]` rows. An access has a factor of each counter and a constant, for each subscript."""
    lines = []
    for number, (is_store, subscripts) in enumerate(accesses):
        for axis, (first, second, constant) in enumerate(subscripts):
            name = f"%s{number}.{axis}"
            lines += [f"{name}i = mul nsw i64 %i, {first}", f"{name}j = mul nsw i64 %j, {second}"]
            lines += [f"{name}k = add nsw i64 {name}i, {name}j", f"{name} = add nsw i64 {name}k, {constant}"]
        lines.append(f"%p{number} = getelementptr [32 x i32], ptr %a, i64 %s{number}.0, i64 %s{number}.1")
        lines.append(f"store i32 0, ptr %p{number}" if is_store else f"%x{number} = load i32, ptr %p{number}")
    body = "\n".join(lines)
    return f"""define void @f(ptr %a) {{
    entry:
      br label %outer
    outer:
      %i = phi i64 [ 0, %entry ], [ %i.next, %done ]
      br label %inner
    inner:
      %j = phi i64 [ 0, %outer ], [ %j.next, %inner ]
      {body}
      %j.next = add nsw i64 %j, 1
      %more = icmp slt i64 %j.next, {sizes[1]}
      br i1 %more, label %inner, label %done
    done:
      %i.next = add nsw i64 %i, 1
      %again = icmp slt i64 %i.next, {sizes[0]}
      br i1 %again, label %outer, label %exit
    exit:
      ret void
    }}"""


def by_brute_force(sizes, accesses):
    touches = [
        (
            trip,
            number,
            is_store,
            sum(scale * (a * trip[0] + b * trip[1] + c) for scale, (a, b, c) in zip((32, 1), place)),
        )
        for trip in itertools.product(*map(range, sizes))
        for number, (is_store, place) in enumerate(accesses)
    ]
    return {
        (first[1], second[1], (second[0][0] - first[0][0], second[0][1] - first[0][1]))
        for first, second in itertools.combinations(touches, 2)
        if first[3] == second[3] and (first[2] or second[2])
    }


def admits(dependence, gaps):
    signs = ["<" if gap > 0 else ">" if gap < 0 else "=" for gap in gaps]
    return all(
        (direction == "*" or sign in direction) and distance in (None, gap)
        for direction, distance, sign, gap in zip(dependence.directions, dependence.distances, signs, gaps)
    )


@pytest.mark.parametrize("start", [0, 10_000])
def test_every_real_dependence_is_listed(start, long_profile):
    listed = real = 0
    for seed in range(start, start + (2000 if long_profile else 40)):
        source = random.Random(seed)
        sizes = source.choices([2, 3, 6], k=2)
        accesses = [
            (
                number == 0 or source.random() < 0.3,
                [(*source.choices([0, 0, 1, 1, -1, 2], k=2), source.randint(-3, 3)) for _ in "ij"],
            )
            for number in range(source.randint(1, 3))
        ]
        function = midend.parse(nest(sizes, accesses)).functions["f"]
        found = {}
        for each in midend.dependences(midend.loops(function)[0]):
            found.setdefault(tuple(int(end.pointer.name[1:]) for end in (each.source, each.sink)), []).append(
                each
            )
        expected = by_brute_force(sizes, accesses)
        for first, second, gaps in expected:
            assert any(admits(each, gaps) for each in found.get((first, second), [])), seed
        listed += len(found)
        real += len({each[:2] for each in expected})
    assert 0 < listed <= 2.5 * real


def test_inequalities_against_isl(long_profile):
    """That there is no solution must be right, and should be said of most systems that have none."""
    empty = found = 0
    for seed in range(20_000 if long_profile else 300):
        source = random.Random(seed)
        rows = [
            {variable: factor for variable in range(1, 5) if (factor := source.choice([0, 0, 1, -1, 2, -3]))}
            | {0: source.randint(-6, 6)}
            for _ in range(source.randint(2, 8))
        ]
        sums = [
            " + ".join(f"{factor}" + f" * x{variable}" * bool(variable) for variable, factor in row.items())
            for row in rows
        ]
        has_none = islpy.BasicSet(f"{{ [x1, x2, x3, x4] : {' >= 0 and '.join(sums)} >= 0 }}").is_empty()
        assert may_be_solved(rows) or has_none, seed
        empty += has_none
        found += not may_be_solved(rows)
    assert found >= 0.9 * empty > 0
