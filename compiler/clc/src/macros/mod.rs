//! The predefined macros. Stored binaries hold their expansions, so those must keep their meaning for ever.

use crate::{EXTENSIONS, FEATURES, Options};

/// Lines of `#define`.
pub fn predefined_macros(options: &Options) -> String {
    let mut lines = format!("#define __OPENCL_C_VERSION__ {}\n", options.version);
    lines += include_str!("every_version.cl");
    let mut features: &[&str] = &[];
    if options.has_version_2() {
        lines += include_str!("since_2_0.cl");
        features = FEATURES;
    }
    let relaxed = options.fast_relaxed_math.then_some(&"__FAST_RELAXED_MATH__");
    for name in EXTENSIONS.iter().chain(features).chain(relaxed) {
        lines.extend(["#define ", name, " 1\n"]);
    }
    lines
}
