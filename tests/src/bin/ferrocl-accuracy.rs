//! Finds the worst error of each one-argument `float` function over all 2^32 operands.
//!
//! The reference is the device's own `double` function, which the tests hold to a few ulp of that precision.
//! Arguments name the functions to sweep; the default is all.

use std::process::ExitCode;

use ferrocl_tests::{Cl, Range};

const ITEMS: usize = 1 << 20;

/// Functions by the specification's bound in ulp.
const BOUNDS: &[(f64, &str)] = &[
    (0.0, "ceil fabs floor logb rint round trunc"),
    (0.5, "sqrt"),
    (2.0, "cbrt log1p rsqrt"),
    (3.0, "exp exp2 exp10 expm1 log log2 log10"),
    (4.0, "acos acosh asin asinh cos cosh cospi sin sinh sinpi"),
    (5.0, "acospi asinpi atan atanh atanpi tan tanh"),
    (6.0, "tanpi"),
    (16.0, "erf erfc tgamma"),
    (f64::INFINITY, "lgamma"),
    (8192.0, "half_cos half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_recip half_rsqrt"),
    (8192.0, "half_sin half_sqrt half_tan"),
];

const SOURCE: &str = "
#define recip(x) (1 / (x))

double ulp_error(float got, double wanted) {
    // The unit at a power of two is that of the numbers just below it.
    double binade = as_double((as_long(fmax(fabs(wanted), 0x1.8p-126)) - 1) & 0x7ff0000000000000);
    double unit_inverse = as_double(0x7fe0000000000000 - as_long(binade)) * 0x1p23;
    double error = fabs((isinf(got) ? copysign(0x1p128, (double)got) : got) - wanted) * unit_inverse;
    if (isnan(error) | (got == 0 & wanted == 0 & signbit(got) != signbit(wanted))) error = INFINITY;
    return (isnan(got) & isnan(wanted)) | (isinf(got) & got == (float)wanted) ? 0 : error;
}

kernel void sweep(global double *errors, global float *operands, uint share) {
    uint lane = get_global_id(0) % 64, first = (get_global_id(0) - lane) * share + lane;
    double worst = 0;
    float at = 0;
    // Neighbouring work-items take neighbouring operands, and so the same branches.
    for (uint step = 0; step < share; step++) {
        float x = as_float(first + 64 * step), got = FUNCTION(x);
        double wanted = REFERENCE((double)x), error = EXEMPT ? 0 : ulp_error(got, wanted);
        at = error > worst ? x : at;
        worst = error > worst ? error : worst;
    }
    errors[get_global_id(0)] = worst;
    operands[get_global_id(0)] = at;
}";

/// The worst error and an operand that has it.
fn sweep(cl: &Cl, name: &str) -> (f64, f32) {
    let reference = name.trim_start_matches("half_");
    let exempt = match name {
        "half_cos" | "half_sin" | "half_tan" => "fabs(x) < FLT_MIN | fabs(x) > 0x1p16f",
        _ if name != reference => "fabs(x) < FLT_MIN | (fabs(wanted) < FLT_MIN & got == 0)",
        // It has zeros between the negative poles, where no relative bound can hold.
        "lgamma" => "x < 0",
        _ => "false",
    };
    let source =
        format!("#define FUNCTION {name}\n#define REFERENCE {reference}\n#define EXEMPT ({exempt}){SOURCE}");
    let (errors, operands) = (cl.zeroed::<f64>(ITEMS), cl.zeroed::<f32>(ITEMS));
    let share = ((1 << 32) / ITEMS) as u32;
    cl.run(cl.kernel(source, "sweep").args(&[&errors, &operands, &share]), Range::new([ITEMS]).local([64]));
    let results = cl.read(&errors).into_iter().zip(cl.read(&operands));
    results.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are work-items")
}

fn main() -> ExitCode {
    let all = || BOUNDS.iter().flat_map(|&(bound, names)| names.split(' ').map(move |name| (name, bound)));
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    if let Some(unknown) = chosen.iter().find(|&choice| all().all(|(name, _)| name != choice)) {
        let names: Vec<&str> = all().map(|(name, _)| name).collect();
        eprintln!("`{unknown}` is not one of: {}", names.join(" "));
        return ExitCode::FAILURE;
    }
    let (cl, mut all_within) = (Cl::new(), true);
    println!("{:<12}{:>10}{:>8}  at", "function", "worst ulp", "bound");
    for (name, bound) in
        all().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|choice| choice == name))
    {
        let (error, operand) = sweep(&cl, name);
        let is_within = error <= bound && error.is_finite();
        println!("{name:<12}{error:>10.2}{bound:>8}  {operand:e}{}", if is_within { "" } else { "  FAILED" });
        all_within &= is_within;
    }
    if all_within { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
