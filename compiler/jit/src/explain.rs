//! Tells a kernel's author what the compiler makes of it.

use ferrocl_abi::image::{ImageFormat, sampler};
use ferrocl_abi::isa::Isa;
use ferrocl_abi::launch::NdRange;
use ferrocl_ir::builtin::ImageFacts;
use ferrocl_ir::source::{AddressSpace, ImageKind, SourceType};
use ferrocl_workgroup::{BufferFacts, Generated, RemarkKind};
use opencl_sys::{CL_DEPTH, CL_FLOAT, CL_RGBA};

use crate::facts::{ArgFacts, Facts};
use crate::pipeline::Pipeline;
use crate::{Error, KernelCode, gate};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// The width, and what is slow by source line.
    Report,
    Ir,
    Assembly,
}

impl KernelCode {
    /// Compiles as for a hot launch over `range` on separate buffers of under 1 GiB, with images of floats
    /// and samplers that take the nearest pixel.
    pub fn explain(&self, range: NdRange, detail: Detail) -> Result<String, Error> {
        let source = self.source();
        let _permit = gate::enter();
        let memory = BufferFacts { small: true, disjoint: !source.makes_pointers, ..BufferFacts::default() };
        let usual = |ty: &SourceType| match ty {
            SourceType::Pointer(AddressSpace::Global | AddressSpace::Constant, _) => ArgFacts::Buffer(memory),
            SourceType::Image(kind, _) => {
                let is_depth = matches!(kind, ImageKind::D2Depth | ImageKind::D2ArrayDepth);
                let format =
                    ImageFormat { order: if is_depth { CL_DEPTH } else { CL_RGBA }, channel_type: CL_FLOAT };
                ArgFacts::Image(ImageFacts { format, is_small: true }, memory)
            }
            SourceType::Sampler => {
                ArgFacts::Sampler(sampler::ADDRESS_CLAMP_TO_EDGE | sampler::FILTER_NEAREST)
            }
            _ => ArgFacts::Unknown,
        };
        let facts = Facts {
            args: self.args().iter().map(|arg| usual(&arg.ty)).collect(),
            ..Facts::of_range(source, &range, 1)
        };
        let pipeline = Pipeline {
            program: &self.program,
            kernel: self.kernel,
            source,
            facts: &facts,
            locations: true,
            dump: None,
        };
        let extension = match detail {
            Detail::Report => return report(&pipeline),
            Detail::Ir => "final.ll",
            Detail::Assembly => "s",
        };
        let failed = |error: std::io::Error| Error(format!("cannot use a temporary folder: {error}"));
        let folder = tempfile::tempdir().map_err(failed)?;
        let stem = folder.path().join("kernel");
        let pipeline = Pipeline { locations: self.program.debug, dump: Some(&stem), ..pipeline };
        pipeline.compile(&pipeline.generate()?)?;
        std::fs::read_to_string(stem.with_added_extension(extension)).map_err(failed)
    }
}

fn report(pipeline: &Pipeline) -> Result<String, Error> {
    let generated = pipeline.generate()?;
    let tile = generated.layout.tile;
    let mut text = format!("width {}", tile.width);
    if tile.width > 1 {
        text += &format!(" along dimension {}", tile.along);
    }
    if tile.vectors() > 1 {
        text += &format!(", {} vectors in flight ({} by {})", tile.vectors(), tile.columns, tile.rows);
    }
    let mut lines = slow_lines(&generated);
    if tile.width == 1 {
        // Scalar code has no slow lines, yet they are the reason that it was chosen.
        let lanes = (Isa::host().vector_bytes() / 4) as u16;
        lines = slow_lines(&pipeline.generate_at(Some([lanes, 1, 1]))?);
        text += if lines.is_empty() { "" } else { ", since vectors would need" };
    }
    Ok(format!("{text}\n{lines}"))
}

fn slow_lines(generated: &Generated) -> String {
    let mut text = String::new();
    let mut remarks: Vec<_> =
        generated.remarks.iter().map(|remark| (remark.loc.file, remark.loc.line, remark.kind)).collect();
    remarks.sort_unstable();
    remarks.dedup();
    for (file, line, kind) in remarks {
        let what = match kind {
            RemarkKind::Gather => "gather",
            RemarkKind::Scatter => "scatter",
            RemarkKind::DivergentLoop => "divergent loop",
            RemarkKind::LaneByLane => "lane-by-lane call",
        };
        let file = generated.module.files.get(usize::from(file)).map_or("", String::as_str);
        text += &format!("{file}:{line}: {what}\n");
    }
    text
}
