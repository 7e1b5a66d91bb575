"""Writes src/coefficients.rs: every polynomial, table and split constant of the maths functions.

It needs mpmath and rustfmt, and takes some seconds.
"""

import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from minimax import Function, Real, evaluate, fit, rounded
from mpmath import mp

SINGLE, DOUBLE = 24, 53


def numbers(values: Sequence[Real], bits: int) -> str:
    return "[" + ", ".join(repr(float(rounded(value, bits))) for value in values) + "]"


def constant(name: str, meaning: str, values: Callable[[int], Sequence[Real]]) -> str:
    single, double = (numbers(values(bits), bits) for bits in (SINGLE, DOUBLE))
    return f"/// {meaning}\npub const {name}: Numbers = Numbers {{ single: &{single}, double: &{double} }};\n"


def plain(name: str, meaning: str, values: Sequence[Real]) -> str:
    return f"/// {meaning}\npub const {name}: &[f64] = &{numbers(values, DOUBLE)};\n"


def through(coefficients: Sequence[Real], bits: int, x: Real, y: Real) -> list[Real]:
    """Rounds a polynomial so that it still takes the value `y` at `x`."""
    result = [rounded(coefficient, bits) for coefficient in coefficients]
    for k in (1, 2):
        result[k] = rounded(result[k] + (y - evaluate(result, x)) / x**k, bits)
    return result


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
    exact_at_end: bool = False,
) -> str:
    """One fit, or with a pair of `terms` one for each precision. With `over` it is a ratio."""
    counts = terms if isinstance(terms, tuple) else (terms,)
    overs = over if isinstance(over, tuple) else (over,) * len(counts)
    ends = (single_end or interval[1], interval[1])
    fits = [
        fit(function, (interval[0], end), count, over=below, leading=leading, weight=weight)
        for count, below, end in zip(counts, overs, ends, strict=False)
    ]
    if exact_at_end:
        for one, bits in zip(fits, (SINGLE, DOUBLE), strict=True):
            one.numerator = through(one.numerator, bits, interval[1], function(interval[1]))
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
    whole = (-half, half)
    yield curve("EXP", "exp(r) for |r| <= ln(2) / 2", mp.exp, whole, (7, 12), leading=[1])
    yield curve("EXP_RELAXED", "The same", mp.exp, whole, 6, leading=[1])
    yield curve("EXP_ROUGH", "The same", mp.exp, whole, 4, leading=[1])
    yield curve(
        "EXPM1", "expm1(r) / r for |r| <= ln(2) / 2", lambda r: mp.expm1(r) / r, whole, (6, 11), leading=[1]
    )
    squares = (0, half**2)
    yield curve("SINH", "sinh(r) / r in r^2, as far", of_square(mp.sinh), squares, (3, 6), leading=[1])
    yield curve("COSH", "cosh(r) in r^2, as far", lambda z: mp.cosh(mp.sqrt(z)), squares, (4, 6), leading=[1])
    for name, value in (("LN_2", mp.ln2), ("LOG10_2", mp.log10(2)), ("LOG2_E", 1 / mp.ln2)):
        heads = {
            SINGLE: mp.fadd(value, 0, prec=15, rounding="d"),
            DOUBLE: mp.fadd(value, 0, prec=36, rounding="d"),
        }
        parts = {bits: [head, value - head] for bits, head in heads.items()}
        meaning = (
            "A head that multiplies exactly by an exponent, and a rest that is positive, so infinities agree."
        )
        yield constant(f"{name}_PARTS", meaning, parts.__getitem__)


def logarithms() -> Iterator[str]:
    low, high = mp.sqrt(0.5) - 1, mp.sqrt(2) - 1
    squares = (0, (high / (2 + high) * 1.0001) ** 2)
    meaning = "atanh(s) / s in s^2, for s = (m - 1) / (m + 1) and m within a factor of sqrt(2) of 1"
    yield curve("LOG", meaning, of_square(mp.atanh), squares, (4, 8), leading=[1])
    yield curve("LOG_RELAXED", "The same", of_square(mp.atanh), squares, 3, leading=[1])
    third = rounded(mp.one / 3, DOUBLE)
    yield curve(
        "LOG_FINE",
        "What the same has beyond 1 + s^2 / 3 in `double`, over s^2",
        lambda z: (of_square(mp.atanh)(z) - 1) / z - third,
        squares,
        8,
        weight=lambda z: z,
    )
    yield curve("LOG_ROUGH", "log(m) / (m - 1) in m - 1", lambda r: mp.log1p(r) / r, (low, high), 5)


def trigonometry() -> Iterator[str]:
    yield constant("PI_PARTS", "Pi as a sum.", lambda bits: pieces(mp.pi, [bits] * 3))
    windows = [pieces(mp.fmod(1 / mp.pi, mp.ldexp(1, 151 - 16 * j)), [DOUBLE] * 2) for j in range(16)]
    meaning = "1 / pi without the bits that give whole turns, for floats whose exponent field is 16j or more."
    yield plain("INVERSE_PI_HEADS", meaning, [window[0] for window in windows])
    yield plain("INVERSE_PI_TAILS", "The rest.", [window[1] for window in windows])
    sine, quarter = of_square(mp.sin), (0, (mp.pi / 2 + 0.006) ** 2)
    yield curve("SIN", "sin(r) / r in r^2, for |r| <= pi / 2", sine, quarter, (5, 9), leading=[1])
    yield curve("SIN_ROUGH", "The same", sine, quarter, 3, leading=[1])
    meaning = "sinpi(r) / r in r^2, for |r| <= 1 / 2"
    yield curve("SINPI", meaning, of_square(mp.sinpi), (0, 0.25), (5, 9), exact_at_end=True)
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
    meaning = "erf(x) / x in x^2, up to where erf rounds to 1"
    yield curve("ERF", meaning, of_square(mp.erf), (0, 5.93**2), (6, 13), over=(6, 13), single_end=3.92**2)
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
#[derive(Clone, Copy)]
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
