//! The maths functions, against the specification's bounds.

mod precision;
mod reference;

use ferrocl_tests::driver::in_child;
use ferrocl_tests::{Buffer, Cl, Range};
use half::f16;

use self::precision::{Float, operands};
use self::reference::{FULL, ROUGH};

/// A multiple of every vector length.
const COUNT: usize = 48 * 512;

struct Bench<T> {
    cl: Cl,
    xs: Vec<T>,
    ys: Vec<T>,
    buffers: [Buffer<T>; 3],
    integers: Buffer<i32>,
}

impl<T: Float> Bench<T> {
    fn new((xs, ys): (Vec<T>, Vec<T>)) -> Self {
        let cl = Cl::new();
        let integers = cl.buffer(&ys.iter().map(|&y| y.into() as i32).collect::<Vec<i32>>());
        Bench { buffers: [&xs, &ys, &xs].map(|values| cl.buffer(values)), cl, xs, ys, integers }
    }

    fn evaluate(&self, code: &str, lanes: usize, options: &str) -> Vec<T> {
        let (element, n) = (T::NAME, if lanes == 1 { String::new() } else { lanes.to_string() });
        let source = format!(
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
            #define vload(i, p) p[i]
            #define vstore(value, i, p) p[i] = value
            #define TO_T convert_{element}{n}
            typedef {element}{n} T;
            typedef int{n} I;
            kernel void f(global {element} *xs, global {element} *ys, global {element} *out, global int *ns) {{
                size_t i = get_global_id(0);
                T x = vload{n}(i, xs), y = vload{n}(i, ys), t;
                I n = vload{n}(i, ns), j;
                vstore{n}(({code}), i, out);
            }}"
        );
        let ([xs, ys, out], kernel) = (&self.buffers, self.cl.program(source, options).kernel("f"));
        self.cl.run(kernel.args(&[xs, ys, out, &self.integers]), Range::new([self.xs.len() / lanes]));
        self.cl.read(out)
    }

    /// Describes the first result that `is_right` refuses, given `x`, `y` or `n`, and the result.
    fn fault(&self, code: &str, options: &str, is_right: impl Fn(f64, f64, T) -> bool) -> Option<String> {
        let takes_integer = code.contains(", n)");
        self.xs.iter().zip(&self.ys).zip(self.evaluate(code, 1, options)).find_map(|((&x, &y), got)| {
            let (x, y): (f64, f64) =
                (x.into(), if takes_integer { (y.into() as i32).into() } else { y.into() });
            (!is_right(x, y, got))
                .then(|| format!("{} {code} gives {:e} at {x:e}, {y:e}", T::NAME, got.into()))
        })
    }
}

#[track_caller]
fn assert_no_faults(faults: impl IntoIterator<Item = Option<String>>) {
    let faults: Vec<String> = faults.into_iter().flatten().collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn check_bounds<T: Float>() {
    let bench = Bench::<T>::new(operands(COUNT));
    assert_no_faults(FULL.iter().map(|function| {
        let bound = if size_of::<T>() == 2 { function.half_bound } else { function.bound };
        bench.fault(function.code, "", |x, y, got| got.error((function.value)(x, y)) <= bound)
    }));
}

/// Values that the specification fixes or that programs count on, and peaks that must not pass 1.
fn check_landmarks<T: Float>() {
    let step = |index: usize| T::round(index as f64 * libm::ldexp(1.0, -T::FRACTION_BITS / 2 - 11));
    let wholes = (0..4096).map(|index| T::round((index % 10).into())).collect();
    let bench = Bench::<T>::new(((0..4096).map(step).collect(), wholes));
    let exact = |code, value: fn(f64) -> f64| bench.fault(code, "", |_, y, got| got.into() == value(y));
    let peak = |code| bench.fault(code, "", |x, _, got| got.into() <= 1.0 && (x != 0.0 || got.into() == 1.0));
    assert_no_faults([
        peak("cos(x)"),
        peak("cospi(x)"),
        peak("sinpi(x + (T)0.5f)"),
        peak("1 / cosh(x)"),
        peak("erfc(x)"),
        exact("exp2(y)", f64::exp2),
        exact("log2(ldexp((T)1, n))", |y| y),
        exact("pow(y, 2 + x * 0)", |y| y * y),
    ]);
}

fn check_half_forms() {
    let bench = Bench::<f32>::new(operands(COUNT));
    // These functions may take denormals for zero, and the circular ones end at 2^16.
    let is_denormal = |x: f64| x != 0.0 && x.abs() < f32::least_normal();
    assert_no_faults(ROUGH.iter().map(|function| {
        let is_circular = ["cos(x)", "sin(x)", "tan(x)"].contains(&function.code);
        bench.fault(&format!("half_{}", function.code), "", |x, y, got| {
            let wanted = (function.value)(x, y);
            let is_free = is_denormal(x) || is_denormal(y) || (is_circular && x.abs() > 65536.0);
            is_free || (is_denormal(wanted) && got == 0.0) || got.error(wanted) <= function.bound
        })
    }));
}

#[test]
fn half_is_within_its_bounds() {
    check_bounds::<f16>();
}

#[test]
fn float_is_within_its_bounds() {
    check_bounds::<f32>();
    check_landmarks::<f32>();
    check_half_forms();
}

#[test]
fn double_is_within_its_bounds() {
    check_bounds::<f64>();
    check_landmarks::<f64>();
}

fn check_bounds_with(isa: &str) {
    in_child(&[("FERROCL_ISA", isa)], || {
        check_bounds::<f32>();
        check_bounds::<f64>();
        check_landmarks::<f32>();
        check_landmarks::<f64>();
        check_half_forms();
    });
}

#[test]
fn the_bounds_hold_with_avx2() {
    check_bounds_with("avx2");
}

#[test]
fn the_bounds_hold_without_fused_multiply_add() {
    check_bounds_with("sse");
}

fn check_same_bits<T: Float>() {
    let bench = Bench::<T>::new(operands(COUNT / 4));
    assert_no_faults(FULL.iter().zip([2, 3, 4, 8, 16].into_iter().cycle()).map(|(function, lanes)| {
        let [scalar, vector] = [1, lanes].map(|lanes| bench.evaluate(function.code, lanes, ""));
        let differs = |&i: &usize| vector[i].error(scalar[i].into()) != 0.0;
        let at =
            |i: usize| format!("{}{lanes} {} differs at {:e}", T::NAME, function.code, bench.xs[i].into());
        (0..scalar.len()).find(differs).map(at)
    }));
}

#[test]
fn vectors_give_the_bits_of_scalars() {
    check_same_bits::<f32>();
    check_same_bits::<f64>();
}

#[test]
fn relaxed_and_native_forms_are_close_on_everyday_operands() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut draw = |low: f32, high: f32| (0..COUNT).map(|_| low + (high - low) * rng.f32()).collect();
    let bench = Bench::<f32>::new((draw(0.001, 3.1), draw(-4.0, 4.0)));
    let close = |code: &str, options, value: fn(f64, f64) -> f64, tolerance: f64| {
        let scale =
            |wanted: f64| if code.contains("tan(") { 1.0 + wanted * wanted } else { wanted.abs().max(1.0) };
        bench.fault(code, options, |x, y, got| {
            let wanted = value(x, y);
            !wanted.is_finite() || (f64::from(got) - wanted).abs() <= tolerance * scale(wanted)
        })
    };
    assert_no_faults(ROUGH.iter().map(|f| close(&format!("native_{}", f.code), "", f.value, 1e-3)));
    let loosened = FULL.iter().filter(|function| function.bound > 0.0);
    assert_no_faults(loosened.map(|f| close(f.code, "-cl-unsafe-math-optimizations", f.value, 2.5e-4)));
}

#[test]
fn neighbours_and_fractions_are_exact() {
    let bench = Bench::<f32>::new(operands(COUNT));
    let fraction = |x: f32| match x {
        _ if x == 0.0 || x.is_infinite() => 0f32.copysign(x),
        _ => (x - x.floor()).clamp(0.0, 1f32.next_down()),
    };
    assert_no_faults([
        bench.fault("nextafter(x, y)", "", |x, y, got| {
            got.error(libm::nextafterf(x as f32, y as f32).into()) == 0.0
        }),
        bench.fault("fract(x, &t)", "", |x, _, got| got.error(fraction(x as f32).into()) == 0.0),
        bench.fault("nan(as_uint(x))", "", |_, _, got| got.is_nan()),
    ]);
}

#[test]
fn lgamma_of_a_negative_number_has_a_small_absolute_error() {
    let bench = Bench::<f64>::new(operands(COUNT));
    assert_no_faults([bench.fault("lgamma(x)", "", |x, _, got| {
        got.error(libm::lgamma(x)) <= 16.0 || (got - libm::lgamma(x)).abs() < 2e-14
    })]);
}
