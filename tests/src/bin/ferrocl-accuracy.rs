//! Finds the worst error of each one-argument `float` function over all 2^32 operands.
//!
//! The reference is the device's own `double` function, which the tests hold to a few ulp of that precision.
//! A correctly rounded result counts as no error. Arguments name the functions to sweep; the default is all.

use std::process::ExitCode;

use ferrocl_tests::{Cl, Range};

const ITEMS: usize = 1 << 20;

/// Functions by the specification's bound in ulp.
const BOUNDS: &[(f64, &str)] = &[
    (0.0, "ceil fabs floor logb rint round sqrt trunc"),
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

/// The reference, which takes most of the time, serves for both signs of these.
const ODD: &str = "asin asinh asinpi atan atanh atanpi cbrt erf recip sin sinh sinpi tan tanh tanpi";
const EVEN: &str = "cos cosh cospi";

/// The bits of 1 / (2 pi) that follow the binary point.
const TURNS_PER_RADIAN: [u64; 4] =
    [0x28be_60db_9391_054a, 0x7f09_d5f4_7d4d_3770, 0x36d8_a566_4f10_e410, 0x7f94_58ea_f7ae_f158];

const SOURCE: &str = "
#define recip(x) (1 / (x))

// The double functions are slow on huge operands. This reduces those exactly, and in its own way.
double2 sine_and_cosine(double x, global const double4 *turns) {
    double4 step = turns[as_uint((float)x) >> 23 & 255];
    double steps = x * step.w, quarters = rint(4 * steps * (step.x + step.y));
    double rest = steps * step.x - quarters / 4 + steps * step.y + steps * step.z;
    quarters -= 4 * floor(quarters / 4);
    double angle = x < 1 ? x : 2 * M_PI * rest, sine = sin(angle), cosine = cos(angle);
    double2 pair = quarters == 1 | quarters == 3 ? (double2)(cosine, -sine) : (double2)(sine, cosine);
    return quarters >= 2 ? -pair : pair;
}

double ulp_error(float got, double wanted) {
    // The unit at a power of two is that of the numbers just below it.
    double binade = as_double((as_long(fmax(fabs(wanted), 0x1.8p-126)) - 1) & 0x7ff0000000000000);
    double unit_inverse = as_double(0x7fe0000000000000 - as_long(binade)) * 0x1p23;
    double error = fabs((isinf(got) ? copysign(0x1p128, (double)got) : got) - wanted) * unit_inverse;
    // What is left is a wrong NaN, or a zero of the wrong sign.
    return error > 0 ? error : INFINITY;
}

void compare(float x, double wanted, float *worst, float *at) {
    float got = FUNCTION(x), rounded = wanted;
    if (as_int(got) != as_int(rounded) & !(isnan(got) & isnan(rounded)) & !EXEMPT) {
        float error = ulp_error(got, wanted);
        *at = error > *worst ? x : *at;
        *worst = fmax(error, *worst);
    }
}

#define sin(a) sine_and_cosine(a, turns).x
#define cos(a) sine_and_cosine(a, turns).y
#define tan(a) (sin(a) / cos(a))

kernel void sweep(global float *errors, global float *operands, global const double4 *turns, uint share) {
    uint lane = get_global_id(0) % 64, first = (get_global_id(0) - lane) * share + lane;
    float worst = 0, at = 0;
    // Neighbouring work-items take neighbouring operands, and so the same branches.
    for (uint step = 0; step < share; step++) {
        float x = as_float(first + 64 * step);
        if (x > LIMIT) break;
        double wanted = REFERENCE((double)x);
        compare(x, wanted, &worst, &at);
        compare(-x, MIRRORED, &worst, &at);
    }
    errors[get_global_id(0)] = worst;
    operands[get_global_id(0)] = at;
}";

/// For each exponent field, the fraction of a turn in one ulp as three parts of 29 bits, and the ulps in 1.
/// The parts are zero where the operand is below 1.
fn turns() -> Vec<[f64; 4]> {
    let bit =
        |place: i32| usize::try_from(place - 1).map_or(0, |i| TURNS_PER_RADIAN[i / 64] >> (63 - i % 64) & 1);
    let row = |field: i32| {
        let unit = field - 150;
        let part = |first: i32| (first..first + 29).map(|i| bit(unit + i) as f64 * 0.5f64.powi(i)).sum();
        if field < 127 { [0.0; 4] } else { [part(1), part(30), part(59), 0.5f64.powi(unit)] }
    };
    (0..256).map(row).collect()
}

/// The worst error and an operand that has it.
fn sweep(cl: &Cl, name: &str) -> (f64, f32) {
    let reference = name.trim_start_matches("half_");
    let limit = if ["half_cos", "half_sin", "half_tan"].contains(&name) { "0x1p16f" } else { "INFINITY" };
    let exempt = match name {
        _ if name != reference => "fabs(x) < FLT_MIN & x != 0 | fabs(wanted) < FLT_MIN & got == 0",
        // It has zeros between the negative poles, where no relative bound can hold.
        "lgamma" => "x < 0",
        _ => "false",
    };
    let mirrored = match [ODD, EVEN].map(|names| names.split(' ').any(|name| name == reference)) {
        [true, _] => "-wanted",
        [_, true] => "wanted",
        _ => "REFERENCE(-(double)x)",
    };
    let source = format!(
        "#define FUNCTION {name}
        #define REFERENCE {reference}
        #define LIMIT {limit}
        #define EXEMPT ({exempt})
        #define MIRRORED {mirrored}{SOURCE}"
    );
    let (errors, operands) = (cl.zeroed::<f32>(ITEMS), cl.zeroed::<f32>(ITEMS));
    let share = ((1 << 31) / ITEMS) as u32;
    cl.run(
        cl.kernel(source, "sweep").args(&[&errors, &operands, &cl.buffer(&turns()), &share]),
        Range::new([ITEMS]).local([64]),
    );
    let results = cl.read(&errors).into_iter().map(f64::from).zip(cl.read(&operands));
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
