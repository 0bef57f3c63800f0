"""A peephole pass that is proved, and a wrong variant that is refuted."""

import midend

TEXT = """
define i32 @eighth(i32 %x) {
  %unsigned = udiv i32 %x, 8
  %signed = sdiv i32 %x, 8
  %both = xor i32 %unsigned, %signed
  ret i32 %both
}
"""


@midend.function_pass("udiv-to-shift")
def udiv_to_shift(function):
    for division, x in midend.match(function, "udiv %x, 8"):
        division.replace_with(midend.Builder(before=division).lshr(x, 3))


@midend.function_pass("sdiv-to-shift")
def sdiv_to_shift(function):
    # Wrong: the division rounds towards zero, and the shift rounds down.
    for division, x in midend.match(function, "sdiv %x, 8"):
        division.replace_with(midend.Builder(before=division).ashr(x, 3))


if __name__ == "__main__":
    for name in ("udiv-to-shift", "sdiv-to-shift"):
        report = midend.optimize(midend.parse(TEXT), name, validate=True)
        print(f"{name}: {report.verdict}\n{report.diff()}")
        for change in report.changes:
            print(change.result.describe())
