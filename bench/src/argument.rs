//! Kernel arguments as data, so that every driver gets the same ones.

use std::ops::Range;
use std::ptr::{null, null_mut};

use bytemuck::Pod;
use ferrocl_tests::sys::*;
use ferrocl_tests::{Arg, Buffer, Cl, Local, Mem, check, create};

use crate::output::{Element, Output};

#[derive(Hash)]
pub struct Argument {
    kind: Kind,
    bytes: Vec<u8>,
    element: Element,
    role: Role,
}

#[derive(Clone, Copy, Hash)]
enum Kind {
    Value,
    Local(usize),
    Buffer,
    Image { order: cl_channel_order, size: [usize; 3] },
    Pipe { packets: u32 },
}

#[derive(Clone, Copy, Hash, PartialEq)]
enum Role {
    Input,
    Output,
    /// An output of 32-bit words whose order the kernel does not fix.
    Unordered,
    /// Read and written, so restored before each run.
    Updated,
}

pub trait Number: Pod {
    const ELEMENT: Element = Element::Word;
}

impl Number for i32 {}
impl Number for u32 {}
impl Number for u64 {}
impl Number for u8 {
    const ELEMENT: Element = Element::Byte;
}
impl Number for f32 {
    const ELEMENT: Element = Element::Float;
}
impl Number for f64 {
    const ELEMENT: Element = Element::Double;
}

pub fn input<T: Number>(values: impl IntoIterator<Item = T>) -> Argument {
    let bytes = bytemuck::cast_slice(&Vec::from_iter(values)).to_vec();
    Argument { kind: Kind::Buffer, bytes, element: T::ELEMENT, role: Role::Input }
}

/// A buffer of `n` zeros whose contents are checked.
pub fn output<T: Number>(n: usize) -> Argument {
    Argument {
        kind: Kind::Buffer,
        bytes: vec![0; n * size_of::<T>()],
        element: T::ELEMENT,
        role: Role::Output,
    }
}

pub fn value<T: Number>(value: T) -> Argument {
    Argument { kind: Kind::Value, ..input([value]) }
}

pub fn int(n: usize) -> Argument {
    value(i32::try_from(n).expect("sizes fit an int"))
}

pub fn local(bytes: usize) -> Argument {
    Argument { kind: Kind::Local(bytes), ..input::<u8>([]) }
}

/// A pipe of 32-bit packets.
pub fn pipe(packets: usize) -> Argument {
    Argument { kind: Kind::Pipe { packets: packets as u32 }, ..input::<u8>([]) }
}

fn random<T: Number>(n: usize, mut draw: impl FnMut(&mut fastrand::Rng) -> T) -> Argument {
    let mut rng = fastrand::Rng::new();
    input((0..n).map(|_| draw(&mut rng)))
}

pub fn floats_in(n: usize, range: Range<f32>) -> Argument {
    random(n, |rng| range.start + (rng.u32(..) >> 8) as f32 / (1 << 24) as f32 * (range.end - range.start))
}

pub fn doubles_in(n: usize, range: Range<f64>) -> Argument {
    random(n, |rng| range.start + rng.f64() * (range.end - range.start))
}

pub fn floats(n: usize) -> Argument {
    floats_in(n, -1.0..1.0)
}

pub fn doubles(n: usize) -> Argument {
    doubles_in(n, -1.0..1.0)
}

pub fn ints(n: usize, range: Range<i32>) -> Argument {
    random(n, |rng| rng.i32(range.clone()))
}

/// `n` indices into an array of `length` elements.
pub fn indices(n: usize, length: usize) -> Argument {
    ints(n, 0..length as i32)
}

pub fn bytes(n: usize) -> Argument {
    let mut bytes = vec![0; n];
    fastrand::fill(&mut bytes);
    Argument { bytes, ..input::<u8>([]) }
}

impl Argument {
    pub fn updated(self) -> Argument {
        Argument { role: Role::Updated, ..self }
    }

    pub fn in_any_order(self) -> Argument {
        Argument { role: Role::Unordered, ..self }
    }

    /// The same data as a 2D or 3D image. Bytes become normalised channels.
    pub fn image(self, order: cl_channel_order, size: impl AsRef<[usize]>) -> Argument {
        Argument { kind: Kind::Image { order, size: ferrocl_tests::Range::new(size).global }, ..self }
    }

    pub fn bind(&self, cl: &Cl) -> Bound<'_> {
        let object = match self.kind {
            Kind::Value | Kind::Local(_) => Object::None,
            Kind::Buffer => Object::Buffer(cl.buffer(&self.bytes)),
            Kind::Image { order, size } => Object::Other(self.create_image(cl, order, size)),
            Kind::Pipe { packets } => {
                // SAFETY: the context is live, and a pipe needs no properties.
                let raw = create(|code| unsafe { clCreatePipe(cl.context, 0, 4, packets, null(), code) });
                Object::Other(Mem { raw: raw.expect("clCreatePipe") })
            }
        };
        Bound { argument: self, object }
    }

    fn create_image(&self, cl: &Cl, order: cl_channel_order, size: [usize; 3]) -> Mem {
        let channel = if self.element == Element::Float { CL_FLOAT } else { CL_UNORM_INT8 };
        let format = cl_image_format { image_channel_order: order, image_channel_data_type: channel };
        let description = cl_image_desc {
            image_type: if size[2] == 1 { CL_MEM_OBJECT_IMAGE2D } else { CL_MEM_OBJECT_IMAGE3D },
            image_width: size[0],
            image_height: size[1],
            image_depth: size[2],
            // SAFETY: zero is the default of every other field.
            ..unsafe { std::mem::zeroed() }
        };
        let pixel = if order == CL_RGBA { 4 } else { 1 } * if channel == CL_FLOAT { 4 } else { 1 };
        assert_eq!(self.bytes.len(), pixel * size.iter().product::<usize>());
        let pixels = self.bytes.as_ptr().cast_mut().cast();
        // SAFETY: the driver only reads the pixels, whose size was just checked.
        let raw = create(|code| unsafe {
            clCreateImage(cl.context, CL_MEM_COPY_HOST_PTR, &format, &description, pixels, code)
        });
        Mem { raw: raw.expect("clCreateImage") }
    }
}

/// An argument with its object on the device.
pub struct Bound<'a> {
    argument: &'a Argument,
    object: Object,
}

enum Object {
    None,
    Buffer(Buffer<u8>),
    Other(Mem),
}

impl Arg for Bound<'_> {
    fn size_and_value(&self) -> (usize, *const c_void) {
        match (&self.object, self.argument.kind) {
            (Object::Buffer(buffer), _) => buffer.size_and_value(),
            (Object::Other(mem), _) => mem.size_and_value(),
            (Object::None, Kind::Local(bytes)) => Local(bytes).size_and_value(),
            (Object::None, _) => (self.argument.bytes.len(), self.argument.bytes.as_ptr().cast()),
        }
    }
}

impl Bound<'_> {
    /// Restores what a run both reads and writes. With `outputs_too`, a later check cannot see an earlier run.
    pub fn restore(&self, cl: &Cl, outputs_too: bool) {
        if let Object::Buffer(buffer) = &self.object
            && (self.argument.role == Role::Updated || (outputs_too && self.argument.role != Role::Input))
        {
            cl.write(buffer, &self.argument.bytes);
        }
    }

    pub fn output(&self, cl: &Cl) -> Option<Output> {
        let Argument { kind, element, role, .. } = *self.argument;
        let mut bytes = match (&self.object, kind) {
            _ if role == Role::Input => return None,
            (Object::Buffer(buffer), _) => cl.read(buffer),
            (Object::Other(image), Kind::Image { size, .. }) => {
                let mut pixels = vec![0u8; self.argument.bytes.len()];
                let (origin, out) = ([0; 3].as_ptr(), pixels.as_mut_ptr().cast());
                // SAFETY: the read blocks, and `pixels` is as large as the data that made the image.
                check(unsafe {
                    clEnqueueReadImage(
                        cl.queue,
                        image.raw,
                        CL_TRUE,
                        origin,
                        size.as_ptr(),
                        0,
                        0,
                        out,
                        0,
                        null(),
                        null_mut(),
                    )
                });
                pixels
            }
            _ => panic!("only buffers and images are outputs"),
        };
        if role == Role::Unordered {
            bytes.as_chunks_mut::<4>().0.sort_unstable_by_key(|word| u32::from_ne_bytes(*word));
        }
        Some(Output { element, bytes })
    }
}
