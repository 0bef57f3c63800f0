"""Prints the unsatisfiable formula that N + 1 pigeons each have one of N holes to themselves."""

import itertools
import sys

holes = int(sys.argv[1])
pigeons = [[pigeon * holes + hole + 1 for hole in range(holes)] for pigeon in range(holes + 1)]
clauses = pigeons + [
    [-a, -b] for one, other in itertools.combinations(pigeons, 2) for a, b in zip(one, other)
]
print("p cnf", holes * (holes + 1), len(clauses))
for clause in clauses:
    print(*clause, 0)
