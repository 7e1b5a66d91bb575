//! The slow way, for an image whose format the compiler could not tell: one call for each pixel.

use ferrocl_abi::image::ImageFormat;
use ferrocl_abi::pixel::{MAX_PIXEL_BYTES, PixelLayout};
use ferrocl_ir::builtin::HostFunction;
use ferrocl_ir::{Builder, Op, Type, Value};

use crate::image::Image;
use crate::texel::Parts;

static PIXEL_BYTES: HostFunction = HostFunction {
    symbol: "ferrocl_pixel_bytes",
    address: || bytes_of_pixel as *const () as usize,
    pure: true,
};
static READ: HostFunction =
    HostFunction { symbol: "ferrocl_read_pixel", address: || read_pixel as *const () as usize, pure: false };
static WRITE: HostFunction = HostFunction {
    symbol: "ferrocl_write_pixel",
    address: || write_pixel as *const () as usize,
    pure: false,
};

/// The host function that generated code knows as `symbol`.
pub fn host_function(symbol: &str) -> Option<&'static HostFunction> {
    [&PIXEL_BYTES, &READ, &WRITE].into_iter().find(|function| function.symbol == symbol)
}

fn call(
    b: &mut Builder,
    function: &'static HostFunction,
    returns: Type,
    image: &Image,
    args: &[Value],
) -> Value {
    let args = [&image.format(b), args].concat();
    b.emit(Op::Host(function), returns, &args)
}

pub fn pixel_bytes(b: &mut Builder, image: &Image) -> Value {
    call(b, &PIXEL_BYTES, Type::I64, image, &[])
}

/// The bits of the colour at `pixel`, or of the border's if that is null.
pub fn load(b: &mut Builder, image: &Image, pixel: Value) -> Parts {
    [0, 1, 2, 3].map(|part| {
        let part = b.int(Type::I32, part);
        call(b, &READ, Type::I32, image, &[pixel, part])
    })
}

pub fn store(b: &mut Builder, image: &Image, pixel: Value, colour: Parts) {
    let [red, green, blue, alpha] = colour.map(|part| b.bitcast(part, Type::I32));
    call(b, &WRITE, Type::VOID, image, &[pixel, red, green, blue, alpha]);
}

fn layout(order: u32, channel_type: u32) -> PixelLayout {
    ImageFormat { order, channel_type }.layout().unwrap_or(PixelLayout { bytes: 0, fields: [None; 4] })
}

extern "C" fn bytes_of_pixel(order: u32, channel_type: u32) -> u64 {
    layout(order, channel_type).bytes.into()
}

/// # Safety
/// `pixel` is null or a pixel of this format.
unsafe extern "C" fn read_pixel(order: u32, channel_type: u32, pixel: *const u8, part: u32) -> u32 {
    let (layout, mut bytes) = (layout(order, channel_type), [0; MAX_PIXEL_BYTES]);
    if !pixel.is_null() {
        // SAFETY: generated code passes a pixel of an image with this format.
        unsafe { pixel.copy_to_nonoverlapping(bytes.as_mut_ptr(), layout.bytes as usize) };
    }
    layout.decode(bytes)[part as usize % 4]
}

/// # Safety
/// `pixel` is a pixel of this format.
unsafe extern "C" fn write_pixel(
    order: u32,
    channel_type: u32,
    pixel: *mut u8,
    r: u32,
    g: u32,
    b: u32,
    a: u32,
) {
    let layout = layout(order, channel_type);
    // SAFETY: generated code passes a pixel of an image with this format.
    unsafe { pixel.copy_from_nonoverlapping(layout.encode([r, g, b, a]).as_ptr(), layout.bytes as usize) };
}
