//! How each image format keeps a colour in a pixel.

#![expect(non_upper_case_globals, reason = "the sRGB orders have the names of the headers")]

use half::f16;
use opencl_sys::*;

use crate::image::ImageFormat;

/// Red, green, blue and alpha, as the bits of floats or of integers.
pub type Colour = [u32; 4];
pub const ALPHA: usize = 3;
pub const MAX_PIXEL_BYTES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Unorm,
    Snorm,
    Srgb,
    Float,
    Signed,
    Unsigned,
}

/// One channel's bits, counted from the start of the pixel. It never crosses a 32-bit word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub start: u32,
    pub bits: u32,
    pub encoding: Encoding,
}

#[derive(Clone, Copy, Debug)]
pub struct PixelLayout {
    pub bytes: u32,
    /// For each part of a colour. Parts that share a field write it from the first of them.
    pub fields: [Option<Field>; 4],
}

impl ImageFormat {
    /// Every format that has a layout.
    pub fn supported() -> impl Iterator<Item = ImageFormat> {
        let with_types = |order| {
            (CL_SNORM_INT8..=CL_UNORM_INT_101010_2)
                .map(move |channel_type| ImageFormat { order, channel_type })
        };
        (CL_R..=CL_ABGR).flat_map(with_types).filter(|format| format.layout().is_some())
    }

    pub fn layout(self) -> Option<PixelLayout> {
        let packed = |bytes, fields: &[(u32, u32)]| {
            let field = |&(start, bits)| Field { start, bits, encoding: Encoding::Unorm };
            Some(PixelLayout { bytes, fields: std::array::from_fn(|part| fields.get(part).map(field)) })
        };
        match (self.order, self.channel_type) {
            (CL_RGB, CL_UNORM_SHORT_565) => packed(2, &[(11, 5), (5, 6), (0, 5)]),
            (CL_RGB, CL_UNORM_SHORT_555) => packed(2, &[(10, 5), (5, 5), (0, 5)]),
            (CL_RGB, CL_UNORM_INT_101010) => packed(4, &[(20, 10), (10, 10), (0, 10)]),
            (CL_RGBA, CL_UNORM_INT_101010_2) => packed(4, &[(22, 10), (12, 10), (2, 10), (0, 2)]),
            _ => self.layout_of_equal_channels(),
        }
    }

    fn layout_of_equal_channels(self) -> Option<PixelLayout> {
        use Encoding::*;
        let (encoding, bits) = match self.channel_type {
            CL_UNORM_INT8 => (Unorm, 8),
            CL_UNORM_INT16 => (Unorm, 16),
            CL_SNORM_INT8 => (Snorm, 8),
            CL_SNORM_INT16 => (Snorm, 16),
            CL_HALF_FLOAT => (Float, 16),
            CL_FLOAT => (Float, 32),
            CL_SIGNED_INT8 => (Signed, 8),
            CL_SIGNED_INT16 => (Signed, 16),
            CL_SIGNED_INT32 => (Signed, 32),
            CL_UNSIGNED_INT8 => (Unsigned, 8),
            CL_UNSIGNED_INT16 => (Unsigned, 16),
            CL_UNSIGNED_INT32 => (Unsigned, 32),
            _ => return None,
        };
        let is_srgb = matches!(self.order, CL_sRGBA | CL_sBGRA);
        // The channel that holds red, green, blue and alpha.
        let channels = match (self.order, encoding, bits) {
            (CL_R, ..) | (CL_DEPTH, Unorm, 16) | (CL_DEPTH, Float, 32) => "0---",
            (CL_A, ..) => "---0",
            (CL_RG, ..) => "01--",
            (CL_RA, ..) => "0--1",
            (CL_RGBA, ..) | (CL_sRGBA, Unorm, 8) => "0123",
            (CL_BGRA, _, 8) | (CL_sBGRA, Unorm, 8) => "2103",
            (CL_ARGB, _, 8) => "1230",
            (CL_ABGR, _, 8) => "3210",
            (CL_INTENSITY, Unorm | Snorm | Float, _) => "0000",
            (CL_LUMINANCE, Unorm | Snorm | Float, _) => "000-",
            _ => return None,
        };
        let fields: [Option<Field>; 4] = std::array::from_fn(|part| {
            let start = char::from(channels.as_bytes()[part]).to_digit(10)? * bits;
            Some(Field { start, bits, encoding: if is_srgb && part != ALPHA { Srgb } else { encoding } })
        });
        let bytes = fields.iter().flatten().map(|field| (field.start + bits) / 8).max()?;
        Some(PixelLayout { bytes, fields })
    }
}

impl PixelLayout {
    /// Whether colours are floats rather than integers.
    pub fn is_float(&self) -> bool {
        !self
            .fields
            .iter()
            .flatten()
            .any(|field| matches!(field.encoding, Encoding::Signed | Encoding::Unsigned))
    }

    /// What a part of a colour reads as when the format lacks it.
    pub fn absent(&self, part: usize) -> u32 {
        match (part, self.is_float()) {
            (ALPHA, true) => 1f32.to_bits(),
            (ALPHA, false) => 1,
            _ => 0,
        }
    }

    /// Each field once, with the part of a colour that is written to it.
    pub fn written(&self) -> impl Iterator<Item = (usize, Field)> {
        let first =
            |part: usize| self.fields[part].filter(|&field| !self.fields[..part].contains(&Some(field)));
        (0..4).filter_map(move |part| Some((part, first(part)?)))
    }

    /// The pixel is the first `self.bytes` bytes.
    pub fn encode(&self, colour: Colour) -> [u8; MAX_PIXEL_BYTES] {
        let placed = |(part, field): (usize, Field)| {
            u128::from(field.encode(colour[part]) & field.mask()) << field.start
        };
        self.written().map(placed).sum::<u128>().to_le_bytes()
    }

    pub fn decode(&self, pixel: [u8; MAX_PIXEL_BYTES]) -> Colour {
        let read =
            |field: Field| field.decode((u128::from_le_bytes(pixel) >> field.start) as u32 & field.mask());
        std::array::from_fn(|part| self.fields[part].map_or(self.absent(part), read))
    }
}

impl Field {
    pub fn mask(self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }

    pub fn is_signed(self) -> bool {
        matches!(self.encoding, Encoding::Snorm | Encoding::Signed)
    }

    /// The greatest integer that it holds, which a normalised field reads as 1.
    pub fn max(self) -> u32 {
        self.mask() >> u32::from(self.is_signed())
    }

    fn encode(self, bits: u32) -> u32 {
        let (value, max) = (f32::from_bits(bits), self.max());
        match self.encoding {
            Encoding::Unorm => (value.clamp(0.0, 1.0) * max as f32).round_ties_even() as u32,
            Encoding::Snorm => (value.clamp(-1.0, 1.0) * max as f32).round_ties_even() as i32 as u32,
            Encoding::Srgb => {
                (srgb::from_linear(value.clamp(0.0, 1.0).into()) * f64::from(max)).round() as u32
            }
            Encoding::Float if self.bits == 16 => f16::from_f32(value).to_bits().into(),
            Encoding::Float => bits,
            Encoding::Signed => (bits as i32).clamp(!max as i32, max as i32) as u32,
            Encoding::Unsigned => bits.min(max),
        }
    }

    pub fn decode(self, bits: u32) -> u32 {
        let signed = (bits << (32 - self.bits)) as i32 >> (32 - self.bits);
        let step = 1.0 / self.max() as f32;
        match self.encoding {
            Encoding::Unorm => (bits as f32 * step).to_bits(),
            Encoding::Snorm => (signed as f32 * step).max(-1.0).to_bits(),
            Encoding::Srgb => (srgb::to_linear(f64::from(bits) / f64::from(self.max())) as f32).to_bits(),
            Encoding::Float if self.bits == 16 => f16::from_bits(bits as u16).to_f32().to_bits(),
            Encoding::Signed => signed as u32,
            Encoding::Float | Encoding::Unsigned => bits,
        }
    }
}

/// The sRGB curve: a line near black, and a power from there on.
pub mod srgb {
    pub const LINE_END: f64 = 0.0031308;
    pub const SLOPE: f64 = 12.92;
    pub const OFFSET: f64 = 0.055;
    pub const GAMMA: f64 = 2.4;

    pub fn from_linear(light: f64) -> f64 {
        if light < LINE_END { light * SLOPE } else { (1.0 + OFFSET) * light.powf(1.0 / GAMMA) - OFFSET }
    }

    pub fn to_linear(code: f64) -> f64 {
        if code <= LINE_END * SLOPE { code / SLOPE } else { ((code + OFFSET) / (1.0 + OFFSET)).powf(GAMMA) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pixel(order: u32, channel_type: u32, colour: [f32; 4]) -> Vec<u8> {
        let layout = ImageFormat { order, channel_type }.layout().unwrap();
        layout.encode(colour.map(f32::to_bits))[..layout.bytes as usize].to_vec()
    }

    #[test]
    fn channels_lie_as_the_spec_says() {
        let colour = [1.0, 0.5, f32::NAN, -2.0];
        assert_eq!(pixel(CL_BGRA, CL_UNORM_INT8, colour), [0, 128, 255, 0]);
        assert_eq!(pixel(CL_ARGB, CL_SNORM_INT8, colour), [0x81, 127, 64, 0]);
        assert_eq!(pixel(CL_sRGBA, CL_UNORM_INT8, [0.5; 4]), [188, 188, 188, 128]);
        assert_eq!(pixel(CL_RGB, CL_UNORM_SHORT_565, colour), 0xFC00u16.to_le_bytes());
        assert_eq!(pixel(CL_RA, CL_HALF_FLOAT, colour), [0, 0x3C, 0, 0xC0]);
        assert_eq!(pixel(CL_INTENSITY, CL_UNORM_INT8, colour), [255]);
    }

    #[test]
    fn normalised_values_survive_a_round_trip_and_end_at_one() {
        let fields = ImageFormat::supported().flat_map(|format| format.layout().unwrap().fields).flatten();
        for field in fields
            .filter(|field| matches!(field.encoding, Encoding::Unorm | Encoding::Snorm | Encoding::Srgb))
        {
            assert_eq!(f32::from_bits(field.decode(field.max())), 1.0, "{field:?}");
            assert!((0..=field.max()).all(|code| field.encode(field.decode(code)) == code), "{field:?}");
        }
    }
}
