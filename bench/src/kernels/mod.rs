//! Kernels written as people write them for GPUs, in ten kinds. Each function sets up the `.cl` file of its name.

mod algebra;
mod atomics;
mod barriers;
mod compute;
mod divergent;
mod irregular;
mod maths;
mod stencils;
mod streaming;
mod structs;

use crate::launch::Entry;

pub const KINDS: [(&str, &[Entry]); 10] = [
    ("streaming", streaming::ALL),
    ("structs", structs::ALL),
    ("stencils", stencils::ALL),
    ("algebra", algebra::ALL),
    ("compute", compute::ALL),
    ("maths", maths::ALL),
    ("divergent", divergent::ALL),
    ("barriers", barriers::ALL),
    ("irregular", irregular::ALL),
    ("atomics", atomics::ALL),
];
