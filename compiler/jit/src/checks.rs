//! Tells code that was compiled in checked mode what its launch may reach.

use ferrocl_abi::check::{Bounds, Reach};
use ferrocl_abi::services::Services;

use crate::{Argument, KernelCode, Request};

pub fn describe(services: &Services, kernel: &KernelCode, request: &Request) {
    let reach = |argument: &Argument| match *argument {
        Argument::Pointer { address, extent: Some((start, end)) } => {
            Reach::Global { address, extent: start..end }
        }
        Argument::Local(bytes) => Reach::Local(bytes),
        _ => Reach::Unknown,
    };
    let variables = request.variables.addr();
    services.checks.bounds.get_or_init(|| Bounds {
        arguments: request.arguments.iter().map(reach).collect(),
        variables: variables..variables + kernel.program.variable_bytes as usize,
        indirect_access: request.reaches_unknown_memory(),
    });
}
