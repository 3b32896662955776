"""The programs of plain.txtar, as a Python user would write them.

Usage: plain.py NAME SECONDS prints the best round's seconds, and the result.
"""

import heapq
import math
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from queue import Queue


@dataclass(slots=True)
class Body:
    x: float
    y: float
    vx: float
    vy: float
    mass: float


def bodies() -> int:
    every, dt = [Body(3.0 * i, i * i, 0, i / 10, 1.0 + i) for i in range(8)], 0.0002
    for _ in range(10_000):
        for i, a in enumerate(every):
            for b in every[i + 1 :]:
                dx, dy = a.x - b.x, a.y - b.y
                d = dx * dx + dy * dy + 0.1
                pull = dt / (d * math.sqrt(d))
                a.vx, a.vy = a.vx - dx * b.mass * pull, a.vy - dy * b.mass * pull
                b.vx, b.vy = b.vx + dx * a.mass * pull, b.vy + dy * a.mass * pull
        for b in every:
            b.x, b.y = b.x + dt * b.vx, b.y + dt * b.vy
    return int(every[0].x * 1000)


Tree = tuple["Tree", "Tree"] | None


def trees() -> int:
    def grow(depth: int) -> Tree:
        return (grow(depth - 1), grow(depth - 1)) if depth else None

    def size(tree: Tree) -> int:
        return 1 + size(tree[0]) + size(tree[1]) if tree else 1

    return size(grow(16))


def queue() -> int:
    items: list[tuple[int, int]] = []
    seed, total = 1, 0
    for number in range(30_000):
        seed = seed * 48271 % 2147483647
        heapq.heappush(items, (seed, number))
    while items:
        total = total * 3 % 1_000_003 + heapq.heappop(items)[1]
    return total


def maze() -> int:
    distance, waiting = {(0, 0): 0}, deque([(0, 0)])
    while waiting:
        p = x, y = waiting.popleft()
        for n in (x, y + 1), (x + 1, y), (x, y - 1), (x - 1, y):
            inside = 0 <= n[0] < 200 and 0 <= n[1] < 200
            if inside and (n[0] * 7 + n[1] * 13) % 11 != 5 and n not in distance:
                distance[n] = distance[p] + 1
                waiting.append(n)
    return sum(distance.values())


def iterators() -> int:
    def where(every: range, keep: Callable[[int], bool]) -> Iterator[int]:
        return (n for n in every if keep(n))

    return sum(n * n % 1000 for n in where(range(1_000_000), lambda n: n % 3 == 0))


def closures() -> int:
    names = ["alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta"]
    total = 0
    for i in range(100_000):
        start = names[i % len(names)][:2]
        total += next(at for at, name in enumerate(names) if name.startswith(start))
        total += sum(len(name) for name in names[: i % 4])
    return total


def formulas() -> int:
    def build(depth: int) -> Callable[[int], int]:
        if depth <= 0:
            return lambda x: x
        a = build(depth - 1)
        if depth % 2 == 0:
            return lambda x: a(x) * depth % 1009
        b = build(depth - 2)
        return lambda x: a(x) + b(x)

    return sum(map(build(15), range(1000)))


def workers() -> int:
    jobs: Queue[int | None] = Queue(64)
    results: Queue[int] = Queue(64)

    def serve() -> None:
        while (job := jobs.get()) is not None:
            results.put(job * job % 7)

    def feed() -> None:
        for job in [*range(20_000), None, None, None]:
            jobs.put(job)

    for target in serve, serve, serve, feed:
        threading.Thread(target=target).start()
    return sum(results.get() for _ in range(20_000))


def locks() -> int:
    lock, counts = threading.Lock(), [0] * 16

    def add(i: int) -> int:
        with lock:
            counts[i % 16] += 1
            return counts[i % 16]

    return sum(map(add, range(300_000)))


def fields() -> int:
    text = "".join(f"id={i}," for i in range(100_000))
    return sum(int(field.partition("=")[2]) for field in text.split(",") if field)


def words() -> int:
    counts = Counter(f"w{i * i % 20_011}" for i in range(100_000))
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    return sum(rank * len(word) for rank, word in enumerate(ranked))


def matrix() -> int:
    n = range(120)
    a = [[float(i + j) for j in n] for i in n]
    b = [[float(i - j) for j in n] for i in n]
    c = [[sum(row[k] * b[k][j] for k in n) for j in n] for row in a]
    return int(c[7][9])


def sieve() -> int:
    is_composite, primes = [False] * 1_000_000, 0
    for i in range(2, len(is_composite)):
        if not is_composite[i]:
            primes += 1
            for j in range(2 * i, len(is_composite), i):
                is_composite[j] = True
    return primes


def panics() -> int:
    def parse(n: int) -> tuple[int, str]:
        try:
            if n % 50 == 0:
                raise ValueError("a multiple")
            return n % 7, ""
        except ValueError as cause:
            return 0, f"bad: {cause}"

    return sum(value for value, error in map(parse, range(200_000)) if not error)


def main(name: str, seconds: float) -> None:
    work: Callable[[], int] = globals()[name]
    best, end = math.inf, time.perf_counter() + seconds
    while best == math.inf or time.perf_counter() < end:
        began = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - began)
    print(best, result)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
