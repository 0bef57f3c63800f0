"""One function for each shortcut in native/. The test runs them compiled and interpreted."""


def arithmetic(x: int, y: int) -> list[object]:
    return [x + y, x - y, x * y, x & y, x | y, x ^ y, x < y, x <= y, x == y, x != y, x + y - y == x]


def shifts(x: int, y: int) -> list[int]:
    return [x >> y, x << y]


def edit(items: list[int], index: int) -> list[int]:
    items.append(items[index] + items[-1])
    items[index] = items.pop()
    items.pop()
    return items + [index] * min(index, 5)
