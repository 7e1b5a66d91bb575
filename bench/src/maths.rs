//! Every maths function, in float and double, over inputs that programs commonly bring.

use crate::catalogue::{Case, Section};
use crate::prelude::*;

const ELEMENTS: usize = 1 << 18;

type Domain = std::ops::Range<f32>;

/// Functions by the domain of their first argument. The second lies in 0.5..4 and the integer in 1..6.
const FUNCTIONS: &[(Domain, &str)] = &[
    (-0.99..0.99, "acos(x) acospi(x) asin(x) asinpi(x) atanh(x)"),
    (1.0..100.0, "acosh(x)"),
    (-20.0..20.0, "cos(x) cospi(x) sin(x) sinpi(x) tan(x) tanpi(x) sincos(x,&t)"),
    (-5.0..5.0, "cosh(x) sinh(x) tanh(x) erf(x) erfc(x) exp(x) exp2(x) exp10(x) expm1(x) pown(x,k)"),
    (0.01..100.0, "log(x) log2(x) log10(x) log1p(x) sqrt(x) rsqrt(x) pow(x,y) powr(x,y) rootn(x,k)"),
    (0.1..8.0, "lgamma(x) lgamma_r(x,&j) tgamma(x)"),
    (-100.0..100.0, "asinh(x) atan(x) atanpi(x) atan2(x,y) atan2pi(x,y) cbrt(x) hypot(x,y) divide"),
    (-100.0..100.0, "fmod(x,y) remainder(x,y) remquo(x,y,&j) fract(x,&t) modf(x,&t) frexp(x,&j) ldexp(x,k)"),
    (-100.0..100.0, "ceil(x) floor(x) rint(x) round(x) trunc(x) ilogb(x) logb(x) nextafter(x,y) fabs(x)"),
    (-5.0..5.0, "copysign(y,x) fdim(x,y) fma(x,y,x) mad(x,y,x) fmax(x,y) fmin(x,y) maxmag(x,y) minmag(x,y)"),
];

/// Those that have `native_` and `half_` forms, and that `-cl-fast-relaxed-math` loosens.
const APPROXIMATED: &[(Domain, &str)] = &[
    (-3.0..3.0, "cos(x) sin(x) exp(x) exp2(x) exp10(x)"),
    (-1.4..1.4, "tan(x)"),
    (0.01..100.0, "log(x) log2(x) log10(x) sqrt(x) rsqrt(x) powr(x,y)"),
];

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut add = |group, table: &[(Domain, &str)], prefix: &str, tolerance, options| {
        for (domain, calls) in table {
            for call in calls.split(' ') {
                let (domain, call) = (domain.clone(), format!("{prefix}{call}"));
                let name = call.split('(').next().expect("split yields something").to_owned();
                let set_up = move || {
                    apply(group == "double", &call, domain.clone()).within(tolerance).options(options)
                };
                cases.push(Case::timing(Section::Maths, group, name, set_up));
            }
        }
    };
    // The spec allows each driver up to 16 units in the last place.
    add("float", FUNCTIONS, "", 32.0 * f64::from(f32::EPSILON), "");
    add("double", FUNCTIONS, "", 32.0 * f64::EPSILON, "");
    add("native", APPROXIMATED, "native_", 4e-3, "");
    add("half", APPROXIMATED, "half_", 4e-3, "");
    add("relaxed", APPROXIMATED, "", 4e-3, "-cl-fast-relaxed-math");
    cases
}

fn apply(double: bool, call: &str, domain: Domain) -> Launch {
    let real = if double { "double" } else { "float" };
    let call = if call == "divide" { "x / y" } else { call };
    // Drivers may keep more of remquo's quotient than seven bits.
    let source = format!(
        "kernel void apply(global const {real} *xs, global const {real} *ys, global const int *ks, global {real} *out) {{
            size_t i = get_global_id(0);
            {real} x = xs[i], y = ys[i], t = 0;
            int k = ks[i], j = 0;
            {real} result = {call};
            out[i] = result + t + j % 128;
        }}"
    );
    let reals = |domain: Domain| match double {
        true => doubles_in(ELEMENTS, domain.start.into()..domain.end.into()),
        false => floats_in(ELEMENTS, domain),
    };
    let out = if double { output::<f64>(ELEMENTS) } else { output::<f32>(ELEMENTS) };
    launch(Range::new([ELEMENTS]), [reals(domain), reals(0.5..4.0), ints(ELEMENTS, 1..6), out])
        .of("apply", source)
}
