import pytest

import midend
from midend.pipeline.levels import place
from midend.pipeline.table import PASSES

TEXT = """
%pair = type { i32, i64 }
@table = internal global [2 x ptr] [ptr @g, ptr getelementptr (i8, ptr @count, i64 4)]
@count = internal global i64 7
declare i32 @outside(i32)
define i32 @f(i32 %x, i1 %c) {
entry:
  %a = mul i32 %x, 8
  %small = icmp ult i32 %x, 10
  br i1 %small, label %then, label %join
then:
  %b = mul i32 8, %a
  br label %join
join:
  %r = phi i32 [ %a, %entry ], [ %b, %then ]
  ret i32 %r
}
define i32 @g(i32 %y) {
  %z = call i32 @outside(i32 %y)
  ret i32 %z
}
define i32 @sum(ptr %p, ptr noalias %out, i32 %n) {
entry:
  %field = getelementptr %pair, ptr %p, i32 0, i32 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 %i, ptr %out
  %item = load i32, ptr %slot
  %next = add nuw nsw i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %item
}
"""


@pytest.fixture
def sample():
    return TEXT


@pytest.fixture
def module():
    return midend.parse(TEXT)


@pytest.fixture(autouse=True)
def forget_user_passes():
    """Some passes here are wrong on purpose, and the random tester enrols whatever is in the table."""
    known = dict(PASSES)
    yield
    for name in PASSES.keys() - known.keys():
        place(name)
    PASSES.clear()
    PASSES.update(known)
