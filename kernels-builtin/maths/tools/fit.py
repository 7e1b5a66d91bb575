"""Writes src/coefficients.rs: every polynomial, table and split constant of the maths functions.

It needs mpmath and rustfmt, and takes some seconds.
"""

import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from minimax import Function, Real, fit, rounded
from mpmath import mp  # type: ignore[import-untyped]

SINGLE, DOUBLE = 24, 53
# The logarithms' tables have an entry for each mantissa near j / 15.
CENTRES = range(15, 31)


def numbers(values: Sequence[Real], bits: int) -> str:
    return "[" + ", ".join(repr(float(rounded(value, bits))) for value in values) + "]"


def constant(name: str, meaning: str, values: Callable[[int], Sequence[Real]]) -> str:
    single, double = (numbers(values(bits), bits) for bits in (SINGLE, DOUBLE))
    return f"/// {meaning}\npub const {name}: Numbers = Numbers {{ single: &{single}, double: &{double} }};\n"


def plain(name: str, meaning: str, values: Sequence[Real]) -> str:
    return f"/// {meaning}\npub const {name}: &[f64] = &{numbers(values, DOUBLE)};\n"


def curve(
    name: str,
    meaning: str,
    function: Function,
    interval: tuple[Real, Real],
    terms: int | tuple[int, int],
    *,
    over: int | tuple[int, int] = 1,
    leading: Sequence[Real] = (),
    weight: Function | None = None,
    single_end: Real = None,
) -> str:
    """One fit, or with a pair of `terms` one for each precision. With `over` it is a ratio."""
    counts = terms if isinstance(terms, tuple) else (terms,)
    overs = over if isinstance(over, tuple) else (over,) * len(counts)
    ends = (single_end or interval[1], interval[1])
    fits = [
        fit(function, (interval[0], end), count, over=below, leading=leading, weight=weight)
        for count, below, end in zip(counts, overs, ends, strict=False)
    ]
    meaning += ". Error " + " and ".join(f"{float(one.error):.1e}" for one in fits) + "."
    print(name, meaning)
    parts = [(name, meaning, [one.numerator for one in fits])]
    if over != 1:
        parts.append((f"{name}_OVER", "Its denominator.", [one.denominator for one in fits]))
    if len(fits) == 1:
        return "".join(plain(title, text, values[0]) for title, text, values in parts)
    return "".join(
        constant(title, text, dict(zip((SINGLE, DOUBLE), values, strict=True)).__getitem__)
        for title, text, values in parts
    )


def pieces(value: Real, widths: Sequence[int]) -> list[Real]:
    """Numbers with this many bits each, whose sum is nearly `value`."""
    result: list[Real] = []
    for width in widths:
        result.append(rounded(value - sum(result), width))
    return result


def of_square(function: Function) -> Function:
    """f(x) / x as a function of x squared."""
    return lambda z: function(mp.sqrt(z)) / mp.sqrt(z)


def exponentials() -> Iterator[str]:
    half = mp.ln2 / 2 * 1.001
    whole, step = (-half, half), (-half / 16, half / 16)
    yield curve("EXP", "exp(r) for |r| <= ln(2) / 2", mp.exp, whole, (6, 12), leading=[1])
    yield curve("EXP_ROUGH", "The same", mp.exp, whole, 4, leading=[1])
    yield curve("EXP_STEP", "exp(r) for |r| <= ln(2) / 32", mp.exp, step, 7, leading=[1, 1])
    yield plain("EXP_STEPS", "2^(j / 16).", [mp.power(2, mp.mpf(j) / 16) for j in range(16)])
    yield curve(
        "EXPM1", "expm1(r) / r for |r| <= ln(2) / 2", lambda r: mp.expm1(r) / r, whole, (6, 11), leading=[1]
    )
    squares = (0, half**2)
    yield curve("SINH", "sinh(r) / r in r^2, as far", of_square(mp.sinh), squares, (3, 6), leading=[1])
    yield curve("COSH", "cosh(r) in r^2, as far", lambda z: mp.cosh(mp.sqrt(z)), squares, (4, 6), leading=[1])
    for name, value in (("LN_2", mp.ln2), ("LOG10_2", mp.log10(2)), ("LOG2_E", 1 / mp.ln2)):
        parts = {SINGLE: pieces(value, [15, SINGLE]), DOUBLE: pieces(value, [36, DOUBLE])}
        meaning = "A head short enough to multiply exactly by an exponent, and the rest."
        yield constant(f"{name}_PARTS", meaning, parts.__getitem__)


def log_entry(base: Real, centre: int, bits: int) -> tuple[Real, Real]:
    """A number near 15 / centre, and minus its logarithm, which is all but exact in `bits` bits."""
    log_two = rounded(mp.log(2, base), bits)
    if centre in (15, 30):
        return (mp.one, mp.zero) if centre == 15 else (mp.mpf(0.5), log_two)
    # Just below 1 the entry cancels against the rounded log(2), so it carries the same error.
    offset = log_two - mp.log(2, base) if centre > 21 else 0
    unit = mp.ldexp(1, -bits)
    logarithm = (mp.nint(mp.log(mp.mpf(centre) / 15, base) / unit) - 1000) * unit
    inverse, ratio = mp.power(base, offset - logarithm), mp.power(base, -unit)
    candidates = []
    for _ in range(2000):
        candidates.append((abs(rounded(inverse, bits) - inverse), inverse, logarithm))
        inverse, logarithm = inverse * ratio, logarithm + unit
    return min(candidates)[1:]


def log_table(name: str, base: Real) -> Iterator[str]:
    entries = {bits: [log_entry(base, j, bits) for j in CENTRES] for bits in (SINGLE, DOUBLE)}
    yield constant(f"{name}_INVERSES", "Near 15 / (15 + j).", lambda bits: [e[0] for e in entries[bits]])
    yield constant(f"{name}_VALUES", "Minus their logarithms.", lambda bits: [e[1] for e in entries[bits]])


def logarithms() -> Iterator[str]:
    def ratio(r: Real) -> Real:
        return mp.log1p(r) / r

    near = (-0.0315, 0.0334)
    yield curve("LOG", "log1p(r) / r for |r| <= 1 / 30", ratio, near, (5, 9), leading=[1])
    yield curve("LOG_RELAXED", "The same", ratio, near, 3)
    yield curve("LOG_ROUGH", "The same", ratio, near, 2)
    for name, base in (("LN", mp.e), ("LOG2", 2), ("LOG10", 10)):
        yield from log_table(name, base)

    def spread(inverse: Real, centre: int) -> list[Real]:
        return [min(max((centre + side) / 15, 1), 2) * inverse - 1 for side in (-0.501, 0.501)]

    inverses = [mp.nint(mp.mpf(32 * 15) / j) / 32 if j < 29 else mp.mpf(0.5) for j in CENTRES]
    reach = [r for inverse, j in zip(inverses, CENTRES, strict=True) for r in spread(inverse, j)]
    yield plain("POW_INVERSES", "Near 15 / (15 + j), and so short that the reduction is exact.", inverses)
    logs = [-mp.log(inverse, 2) for inverse in inverses]
    grids = {SINGLE: 2**16, DOUBLE: 2**42}
    heads = {bits: [mp.nint(log * grid) / grid for log in logs] for bits, grid in grids.items()}
    yield constant("POW_HEADS", "Minus their binary logarithms, exact beside any exponent.", heads.__getitem__)
    yield constant(
        "POW_TAILS", "The rest.", lambda bits: [log - head for log, head in zip(logs, heads[bits], strict=True)]
    )
    wide = (min(reach), max(reach))
    yield curve("POW_LOG", "log1p(r) / r over that reduction", ratio, wide, (6, 11), leading=[1, -0.5])


def trigonometry() -> Iterator[str]:
    yield constant("PI_PARTS", "Pi as a sum.", lambda bits: pieces(mp.pi, [bits] * 3))
    windows = [pieces(mp.fmod(1 / mp.pi, mp.ldexp(1, 151 - 16 * j)), [DOUBLE] * 2) for j in range(16)]
    meaning = "1 / pi without the bits that give whole turns, for floats whose exponent field is 16j or more."
    yield plain("INVERSE_PI_HEADS", meaning, [window[0] for window in windows])
    yield plain("INVERSE_PI_TAILS", "The rest.", [window[1] for window in windows])
    sine, quarter = of_square(mp.sin), (0, (mp.pi / 2 + 0.006) ** 2)
    yield curve("SIN", "sin(r) / r in r^2, for |r| <= pi / 2", sine, quarter, (5, 9), leading=[1])
    yield curve("SIN_ROUGH", "The same", sine, quarter, 3, leading=[1])
    yield curve("SINPI", "sinpi(r) / r in r^2, for |r| <= 1 / 2", of_square(mp.sinpi), (0, 0.25), (5, 9))
    yield curve("SINPI_RELAXED", "The same", of_square(mp.sinpi), (0, 0.25), 4)
    eighth = (0, (mp.pi / 4 + 0.006) ** 2)
    meaning = "tan(r) / r in r^2, for |r| <= pi / 4"
    yield curve("TAN", meaning, of_square(mp.tan), eighth, (2, 4), over=(3, 4), leading=[1])
    arcsine, arctangent, reach = of_square(mp.asin), of_square(mp.atan), (0, 0.4143**2)
    yield curve("ASIN", "asin(s) / s in s^2, for |s| <= 1 / 2", arcsine, (0, 0.25), (6, 13), leading=[1])
    yield curve("ASIN_RELAXED", "The same", arcsine, (0, 0.25), 3, leading=[1])
    yield curve("ATAN", "atan(t) / t in t^2, for |t| <= tan(pi / 8)", arctangent, reach, (5, 11), leading=[1])
    yield curve("ATAN_RELAXED", "The same", arctangent, reach, 3, leading=[1])


def special() -> Iterator[str]:
    yield curve("INVERSE_CBRT", "m^(-1/3) on [1, 2]", lambda m: 1 / mp.cbrt(m), (1, 2), (4, 6))
    yield curve("ERF", "erf(x) / x in x^2, for |x| <= 3.92", of_square(mp.erf), (0, 3.92**2), 6, over=6)
    yield curve(
        "ERF_EXPONENT",
        "-log(erfc(x)) / x on [0, 6], weighted by its effect on erf",
        lambda x: -mp.log(mp.erfc(x)) / x,
        (0, 6),
        8,
        over=8,
        weight=lambda x: x * mp.erfc(x) / mp.erf(x),
    )
    yield curve(
        "ERFC",
        "erfc(x) exp(x^2) up to where erfc underflows",
        lambda x: mp.erfc(x) * mp.exp(x * x),
        (0, 27.3),
        (5, 10),
        over=(6, 11),
        leading=[1],
        single_end=10.1,
    )
    meaning = "1 / gamma(1 + f) for |f| <= 1 / 2"
    yield curve("INVERSE_GAMMA", meaning, lambda f: mp.rgamma(1 + f), (-0.5, 0.5), (9, 16), leading=[1])

    def stirling(t: Real) -> Real:
        x = 1 / t
        return mp.loggamma(x + 1) - (x + 0.5) * mp.log(x) + x

    meaning = "gamma(x + 1) / (sqrt(x) (x / e)^x) in 1 / x, for x >= 8"
    yield curve("STIRLING", meaning, lambda t: mp.exp(stirling(t)), (0, 0.125), (4, 9))
    yield curve(
        "LOG_STIRLING",
        "x log(that / sqrt(2 pi)) in 1 / x^2, weighted by its effect on lgamma",
        of_square(lambda t: stirling(t) - mp.log(2 * mp.pi) / 2),
        (0, 1 / 64),
        (2, 5),
        weight=lambda z: mp.sqrt(z) / mp.loggamma(1 / mp.sqrt(z)),
    )
    yield curve(
        "LGAMMA",
        "lgamma(x) / ((x - 1) (x - 2)) in x - 1, for x in [1, 8]",
        lambda w: mp.loggamma(w + 1) / (w * (w - 1)),
        (0, 7),
        (5, 10),
        over=(5, 10),
    )


HEADER = """\
//! Written by tools/fit.py. Polynomials start at the constant term. Errors are relative, and are those of
//! the `float` and the `double` fit before their coefficients are rounded.

#![allow(clippy::approx_constant)]

/// The same numbers for each precision.
pub struct Numbers {
    pub single: &'static [f64],
    pub double: &'static [f64],
}
"""


def main() -> None:
    items = [*exponentials(), *logarithms(), *trigonometry(), *special()]
    path = Path(__file__).parent.parent / "src" / "coefficients.rs"
    path.write_text("\n".join([HEADER, *items]))
    subprocess.run(["rustfmt", "--edition", "2024", path], check=True)


if __name__ == "__main__":
    main()
