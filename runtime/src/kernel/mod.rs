//! Kernel objects.

pub mod argument;
pub mod range;

use std::sync::{Arc, Mutex, MutexGuard};

use ferrocl_abi::limits::MAX_WORK_GROUP_SIZE;
use ferrocl_ir::KernelInfo;
use ferrocl_primitives::Primitive;

use self::argument::Arguments;
use crate::object::lock;
use crate::program::Attachment;
use crate::program::loaded::LoadedKernel;
use crate::{
    ArgumentKind, ArgumentValue, Context, Device, Header, Origin, Program, Queue, Result, WorkRange,
};

#[repr(C)]
pub struct Kernel {
    pub header: Header,
    attachment: Attachment,
    /// For each device that the program is built for, and at least one. All have the same parameters.
    codes: Vec<(Arc<Device>, LoadedKernel)>,
    built_in: Option<Primitive>,
    arguments: Mutex<Arguments>,
}

/// The answers to the work-group and sub-group queries.
#[derive(Clone, Copy, Debug)]
pub struct KernelLimits {
    pub max_group_size: usize,
    pub required_group_size: Option<[usize; 3]>,
    /// With the local arguments that have been set.
    pub local_bytes: u64,
    pub private_bytes: u64,
    /// Also the preferred multiple of the group size.
    pub sub_group_size: usize,
}

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &str) -> Result<Arc<Kernel>> {
        let (attachment, executables) = program.attach()?;
        let codes: Vec<_> = executables
            .iter()
            .filter_map(|(device, executable)| Some((device.clone(), executable.kernel(name)?)))
            .collect();
        let (_, first) = codes
            .first()
            .ok_or_else(|| error!(CL_INVALID_KERNEL_NAME, "the program has no kernel {name:?}"))?;
        let types =
            |kernel: &LoadedKernel| kernel.info().args.iter().map(|arg| arg.ty.clone()).collect::<Vec<_>>();
        require!(
            codes.len() == executables.len()
                && codes[1..].iter().all(|(_, other)| types(other) == types(first)),
            CL_INVALID_KERNEL_DEFINITION,
            "the kernel {name} is not declared alike for all devices"
        );
        let arguments = Mutex::new(Arguments::new(first.info().args.len()));
        let built_in = matches!(program.origin(), Origin::BuiltIn).then(|| Primitive::find(name)).flatten();
        Ok(Arc::new(Kernel { header: Header::default(), attachment, codes, built_in, arguments }))
    }

    /// One for each kernel that is declared alike for all the devices that the program is built for.
    pub fn all(program: &Arc<Program>) -> Result<Vec<Arc<Kernel>>> {
        Ok(program.kernel_names()?.iter().filter_map(|name| Kernel::new(program, name).ok()).collect())
    }

    /// A new kernel object with the same arguments.
    pub fn duplicate(&self) -> Arc<Kernel> {
        Arc::new(Kernel {
            header: Header::default(),
            attachment: self.attachment.clone(),
            codes: self.codes.clone(),
            built_in: self.built_in,
            arguments: Mutex::new(self.arguments().clone()),
        })
    }

    pub fn program(&self) -> &Arc<Program> {
        self.attachment.program()
    }

    pub fn context(&self) -> &Arc<Context> {
        self.program().context()
    }

    /// The name, the attributes and the parameters.
    pub fn info(&self) -> &KernelInfo {
        self.codes[0].1.info()
    }

    pub fn built_in(&self) -> Option<Primitive> {
        self.built_in
    }

    pub fn argument_info(&self, index: u32) -> Result<&ferrocl_ir::ArgInfo> {
        let KernelInfo { name, args, .. } = self.info();
        let refusal = || {
            error!(
                CL_INVALID_ARG_INDEX,
                "the kernel {name} has {} arguments, and none at {index}",
                args.len()
            )
        };
        args.get(index as usize).ok_or_else(refusal)
    }

    pub fn argument_kind(&self, index: u32) -> Result<ArgumentKind> {
        Ok(ArgumentKind::of(&self.argument_info(index)?.ty))
    }

    pub fn set_argument(&self, index: u32, value: ArgumentValue) -> Result<()> {
        self.arguments().set(self.context(), index as usize, &self.argument_info(index)?.ty, value)
    }

    /// Notes that the kernel may follow pointers that are not among its arguments.
    pub fn allow_indirect_access(&self) {
        self.arguments().allow_indirect_access();
    }

    /// `device` may be left out if the kernel has only one.
    pub fn limits(&self, device: Option<&Device>) -> Result<KernelLimits> {
        let code = match device {
            Some(device) => self
                .code_for(device)
                .map_err(|error| crate::Error { code: opencl_sys::CL_INVALID_DEVICE, ..error })?,
            None if self.program().devices().len() == 1 => &self.codes[0].1,
            None => {
                return Err(error!(
                    CL_INVALID_DEVICE,
                    "the kernel has several devices, so one must be named"
                ));
            }
        };
        let (usage, required) = (code.usage(), code.info().required_group_size);
        Ok(KernelLimits {
            max_group_size: MAX_WORK_GROUP_SIZE,
            required_group_size: required.map(|size| size.map(|value| value as usize)),
            local_bytes: usage.local_bytes.saturating_add(self.arguments().local_bytes()),
            private_bytes: usage.private_bytes,
            sub_group_size: usage.sub_group_size as usize,
        })
    }

    /// The group size that a launch of `range` on `queue` gets if it names none.
    pub fn suggested_group_size(&self, queue: &Queue, range: &WorkRange) -> Result<[usize; 3]> {
        let code = self.code_on(queue)?;
        require!(
            self.arguments().are_all_set(),
            CL_INVALID_KERNEL_ARGS,
            "an argument of the kernel is not set"
        );
        let resolved = WorkRange { local: None, ..*range }.resolve(code, queue.device().compute_units())?;
        let resolved =
            resolved.ok_or_else(|| error!(CL_INVALID_GLOBAL_WORK_SIZE, "the global size is zero"))?;
        Ok(resolved.local.map(|size| size as usize))
    }

    /// What the compiler makes of the kernel for a launch of `range` on its first device.
    pub fn explain(&self, range: &WorkRange, detail: crate::Detail) -> Result<String> {
        require!(self.built_in.is_none(), CL_INVALID_KERNEL, "a built-in kernel is not compiled");
        let (device, code) = &self.codes[0];
        let range = range.resolve(code, device.compute_units())?;
        let range = range.ok_or_else(|| error!(CL_INVALID_GLOBAL_WORK_SIZE, "the global size is zero"))?;
        code.code.explain(range, detail).map_err(|error| error!(CL_OUT_OF_RESOURCES, "{error}"))
    }

    pub(crate) fn arguments(&self) -> MutexGuard<'_, Arguments> {
        lock(&self.arguments)
    }

    /// The code that a launch on `queue` runs, if the kernel may be launched there.
    #[inline]
    pub(crate) fn code_on(&self, queue: &Queue) -> Result<&LoadedKernel> {
        queue.check_host_queue()?;
        queue.context().check_same(self.context(), "the kernel")?;
        self.code_for(queue.device())
    }

    /// A sub-device runs what was built for the device that it is a part of.
    pub(crate) fn code_for(&self, device: &Device) -> Result<&LoadedKernel> {
        let own = self.codes.iter().find(|(built_for, _)| std::ptr::eq(&**built_for, device));
        let found = own.or_else(|| self.codes.iter().find(|(built_for, _)| device.is_within(built_for)));
        let refusal =
            || error!(CL_INVALID_PROGRAM_EXECUTABLE, "the kernel's program is not built for the device");
        found.map(|(_, code)| code).ok_or_else(refusal)
    }
}
