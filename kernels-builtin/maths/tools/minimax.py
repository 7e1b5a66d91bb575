"""Near-minimax polynomial and rational fits, by reweighted least squares on Chebyshev nodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from mpmath import mp

mp.prec = 256

Real = Any
Function = Callable[[Real], Real]
ROUNDS = 14


def rounded(value: Real, bits: int) -> Real:
    """The nearest number with this many significant bits."""
    with mp.workprec(bits):
        return +mp.mpf(value)


@dataclass
class Approximation:
    """Coefficients from the constant term up, and the largest weighted error at the nodes."""

    numerator: list[Real]
    denominator: list[Real]
    error: Real


def evaluate(coefficients: Sequence[Real], x: Real) -> Real:
    return mp.polyval(coefficients[::-1], x)


def fit(
    function: Function,
    interval: tuple[Real, Real],
    terms: int,
    *,
    over: int = 1,
    leading: Sequence[Real] = (),
    weight: Function | None = None,
) -> Approximation:
    """Fits `terms` coefficients, of which `leading` are given, over `over` coefficients that start with 1.

    The error is relative unless a `weight` for the absolute error is given.
    """
    low, high = map(mp.mpf, interval)
    count = 6 * (terms + over) + 10
    nodes = [mp.sin(mp.pi * (i + 0.5) / (2 * count)) ** 2 for i in range(count)]
    # A rational function on a long interval does its turning near the start.
    xs = [low + (high - low) * (node**2 if over > 1 and high > 8 else node) for node in nodes]
    ys = [function(x) for x in xs]
    weights = [weight(x) if weight else 1 / abs(y) for x, y in zip(xs, ys, strict=True)]
    free = range(len(leading), terms)
    columns = [[x**k for x in xs] for k in free]
    columns += [[-y * x**k for x, y in zip(xs, ys, strict=True)] for k in range(1, over)]
    targets = [y - evaluate(leading, x) for x, y in zip(xs, ys, strict=True)]
    emphasis = [mp.one] * count
    divisors = [mp.one] * count
    results = []
    for step in range(ROUNDS):
        scales = [e * (w / d) ** 2 for e, w, d in zip(emphasis, weights, divisors, strict=True)]
        scaled = [[c * s for c, s in zip(column, scales, strict=True)] for column in columns]
        gram = mp.matrix([[mp.fdot(row, column) for column in columns] for row in scaled])
        solution = list(mp.lu_solve(gram, [mp.fdot(row, targets) for row in scaled]))
        numerator = [*leading, *solution[: len(free)]]
        denominator = [mp.one, *solution[len(free) :]]
        divisors = [evaluate(denominator, x) for x in xs]
        errors = [
            abs(evaluate(numerator, x) / d - y) * w
            for x, y, w, d in zip(xs, ys, weights, divisors, strict=True)
        ]
        if min(divisors) > 0:
            results.append(Approximation(numerator, denominator, max(errors)))
        # Lawson's step, once the denominator has settled.
        if over == 1 or step > 3:
            worst = max(errors)
            emphasis = [e * error / worst for e, error in zip(emphasis, errors, strict=True)]
    return min(results, key=lambda result: result.error)
