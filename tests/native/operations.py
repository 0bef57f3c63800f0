"""One function for each shortcut in native/. The test runs them compiled and interpreted."""


def arithmetic(x: int, y: int) -> list[object]:
    return [x + y, x - y, x * y, x & y, x | y, x ^ y, x < y, x <= y, x == y, x != y, x + y - y == x]


def shifts(x: int, y: int) -> list[int]:
    return [x >> y, x << y]


def look_up(table: dict[object, int], key: object) -> list[object]:
    return [table.get(key), table.get(key, -1), key in table]


def subscript(table: dict[object, int], key: object) -> int:
    return table[key]


def edit(items: list[int], index: int) -> list[int]:
    items.append(items[index] + items[-1])
    items[index] = items.pop()
    items.pop()
    return items + [index] * min(index, 5)


class Link:
    def __init__(self, following: "Link | None", number: int) -> None:
        self.following = following
        self.number = number


class Loop(Link):
    def __init__(self, number: int) -> None:
        super().__init__(None, number)
        self.itself = self


def churn(count: int) -> int:
    link: Link | None = None
    total = 0
    for number in range(count):
        link = Loop(number) if number % 1500 == 0 else Link(link, number)
        total += isinstance(link.following, Loop) + link.number
    return total
