//! What a kernel wrote, and when two drivers' outputs agree.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tolerance {
    /// For floating point, relative to the wanted value or to the output's mean magnitude, whichever is larger.
    /// `None` means 1e-4 in float and 1e-10 in double.
    pub relative: Option<f64>,
    /// How far an integer may be off.
    pub steps: u8,
    /// The share of elements that may be further off, where rounding decides a branch.
    pub outliers: f64,
}

#[derive(Clone, Copy, Hash, PartialEq, Serialize, Deserialize)]
pub enum Element {
    Byte,
    Word,
    Float,
    Double,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Output {
    pub element: Element,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

impl Output {
    fn numbers(&self) -> Vec<f64> {
        let (fours, eights) = (self.bytes.as_chunks().0.iter(), self.bytes.as_chunks().0.iter());
        match self.element {
            Element::Byte => self.bytes.iter().map(|&byte| byte.into()).collect(),
            Element::Word => fours.map(|&bytes| i32::from_ne_bytes(bytes).into()).collect(),
            Element::Float => fours.map(|&bytes| f32::from_ne_bytes(bytes).into()).collect(),
            Element::Double => eights.map(|&bytes| f64::from_ne_bytes(bytes)).collect(),
        }
    }

    pub fn compare(&self, wanted: &Output, tolerance: Tolerance) -> Result<(), String> {
        assert!(
            wanted.bytes.iter().any(|&byte| byte != 0),
            "the reference is all zeros, so it checks nothing"
        );
        if self == wanted {
            return Ok(());
        }
        let (got, wanted) = (self.numbers(), wanted.numbers());
        assert_eq!(got.len(), wanted.len());
        let (relative, absolute) = match self.element {
            Element::Byte | Element::Word => (0.0, tolerance.steps.into()),
            Element::Float => (tolerance.relative.unwrap_or(1e-4), 0.0),
            Element::Double => (tolerance.relative.unwrap_or(1e-10), 0.0),
        };
        let mean =
            wanted.iter().filter(|x| x.is_finite()).map(|x| x.abs()).sum::<f64>() / wanted.len() as f64;
        let close = |got: f64, wanted: f64| match wanted.is_finite() {
            true => (got - wanted).abs() <= absolute + relative * wanted.abs().max(mean),
            false => got == wanted || (got.is_nan() && wanted.is_nan()),
        };
        let off: Vec<usize> = (0..got.len()).filter(|&i| !close(got[i], wanted[i])).collect();
        if off.len() as f64 <= tolerance.outliers * got.len() as f64 {
            return Ok(());
        }
        let first = off[0];
        Err(format!(
            "{} of {} differ, first [{first}] = {}, not {}",
            off.len(),
            got.len(),
            got[first],
            wanted[first]
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(got: &[f32], wanted: &[f32], outliers: f64) -> bool {
        let output =
            |values| Output { element: Element::Float, bytes: bytemuck::cast_slice(values).to_vec() };
        output(got).compare(&output(wanted), Tolerance { outliers, ..Tolerance::default() }).is_ok()
    }

    #[test]
    fn rounding_agrees_and_faults_do_not() {
        assert!(agree(&[1.00001, 1e-6], &[1.0, 0.0], 0.0));
        assert!(!agree(&[1.001, 0.0], &[1.0, 0.0], 0.0));
        assert!(!agree(&[f32::NAN, 1.0], &[1.0, 1.0], 0.0));
        assert!(!agree(&[1.0, 1.0], &[f32::INFINITY, 1.0], 0.0));
        assert!(agree(&[9.0, 1.0], &[1.0, 1.0], 0.5));
        assert!(!agree(&[9.0, 9.0], &[1.0, 1.0], 0.5));
    }
}
