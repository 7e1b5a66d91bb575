//! The names and overloads of the image functions.

use std::sync::Arc;

use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::{AccessMode, ImageKind, Number, SourceType};

use crate::image::{dimensions, has_layers};
use crate::query::Query;

use AccessMode::*;
use ImageKind::*;

const KINDS: [ImageKind; 8] = [D1, D1Array, D1Buffer, D2, D2Array, D2Depth, D2ArrayDepth, D3];

/// Reads and writes carry the type of one part of a colour.
#[derive(Clone, Copy)]
pub enum Function {
    Read(Number),
    Write(Number),
    Query(Query),
}

impl Function {
    pub fn named(name: &str) -> Option<Function> {
        let (verb, rest) = name.split_once("_image")?;
        let part = || match rest {
            "f" => Some(Number::FLOAT),
            "h" => Some(Number::HALF),
            "i" => Some(Number::INT),
            "ui" => Some(Number::UINT),
            _ => None,
        };
        match verb {
            "read" => part().map(Function::Read),
            "write" => part().map(Function::Write),
            "get" => Query::named(rest.strip_prefix('_')?).map(Function::Query),
            _ => None,
        }
    }
}

/// Every overload of `name`, if it is an image function.
pub fn overloads(name: &str) -> Option<Arc<[Signature]>> {
    let function = Function::named(name)?;
    let images =
        KINDS.into_iter().flat_map(|kind| [ReadOnly, WriteOnly, ReadWrite].map(|access| (kind, access)));
    let signatures = images.flat_map(|(kind, access)| {
        let forms = match function {
            Function::Read(part) if access != WriteOnly => reads(kind, access, part),
            Function::Write(part) if access != ReadOnly => writes(kind, part),
            Function::Query(query) => {
                query.result(kind).map(|result| (Vec::new(), result.into())).into_iter().collect()
            }
            _ => Vec::new(),
        };
        forms.into_iter().map(move |(mut params, returns)| {
            params.insert(0, SourceType::Image(kind, access));
            Signature { params, returns }
        })
    });
    Some(signatures.collect())
}

/// The parameters after the image, and the result.
type Form = (Vec<SourceType>, SourceType);

/// Three coordinates come in a vector of four.
fn vector(number: Number, count: usize) -> SourceType {
    number.with_lanes(count.next_power_of_two() as u8).into()
}

fn coordinates(kind: ImageKind, number: Number) -> SourceType {
    vector(number, dimensions(kind) + usize::from(has_layers(kind)))
}

fn colour(kind: ImageKind, part: Number) -> Option<SourceType> {
    match kind {
        D2Depth | D2ArrayDepth => (part == Number::FLOAT).then(|| part.into()),
        _ => Some(vector(part, 4)),
    }
}

fn reads(kind: ImageKind, access: AccessMode, part: Number) -> Vec<Form> {
    let Some(colour) = colour(kind, part) else { return Vec::new() };
    let (whole, real) = (coordinates(kind, Number::INT), coordinates(kind, Number::FLOAT));
    let mut forms = vec![vec![whole.clone()]];
    if access == ReadOnly && kind != D1Buffer {
        let gradient = vector(Number::FLOAT, dimensions(kind));
        forms.extend([
            vec![SourceType::Sampler, whole],
            vec![SourceType::Sampler, real.clone()],
            vec![SourceType::Sampler, real.clone(), Number::FLOAT.into()],
            vec![SourceType::Sampler, real, gradient.clone(), gradient],
        ]);
    }
    forms.into_iter().map(|params| (params, colour.clone())).collect()
}

fn writes(kind: ImageKind, part: Number) -> Vec<Form> {
    let Some(colour) = colour(kind, part) else { return Vec::new() };
    let place = coordinates(kind, Number::INT);
    let mut forms = vec![(vec![place.clone(), colour.clone()], SourceType::Void)];
    if kind != D1Buffer {
        forms.push((vec![place, Number::INT.into(), colour], SourceType::Void));
    }
    forms
}
