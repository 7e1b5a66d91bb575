//! `build` and `explain`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::client::{Platform, Program, Session};

#[derive(clap::Args)]
pub struct Input {
    /// OpenCL C source or a SPIR-V module
    file: PathBuf,
    /// Build options, as in `-- -cl-std=CL3.0 -D N=4 -I include`
    #[arg(last = true, value_name = "BUILD_OPTIONS")]
    options: Vec<String>,
}

fn string_literal(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// Joins words so that the driver splits them again as they were. Unlike a space, a tab may follow a backslash.
fn option_text(words: &[String]) -> String {
    let escape = |word: &String| word.replace('"', "\\\"").replace(' ', "\\ ").replace(['\t', '\n'], "\\ ");
    words.iter().map(escape).collect::<Vec<_>>().join("\t")
}

impl Input {
    /// Prints the log on standard error.
    fn build<'a>(&self, session: &'a Session) -> Result<Program<'a>> {
        const SPIRV_MAGIC: u32 = 0x0723_0203;
        let name = self.file.to_string_lossy();
        let bytes = std::fs::read(&self.file).with_context(|| format!("cannot read {name}"))?;
        let mut options = self.options.clone();
        let program = if [SPIRV_MAGIC.to_le_bytes(), SPIRV_MAGIC.to_be_bytes()]
            .iter()
            .any(|magic| bytes.starts_with(magic))
        {
            session.spirv_program(&bytes).with_context(|| format!("{name} is not a valid SPIR-V module"))?
        } else {
            // The driver sees only text, so it is told the file's name, and where its headers are.
            options.extend(["-I".into(), self.file.with_file_name(".").to_string_lossy().into_owned()]);
            let text = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes);
            session
                .source_program(&[format!("#line 1 {}\n", string_literal(&name)).as_bytes(), text].concat())?
        };
        let (is_built, log) = program.build(&option_text(&options))?;
        if !log.is_empty() {
            eprintln!("{}", log.trim_end());
        }
        ensure!(is_built, "{name} does not build");
        Ok(program)
    }
}

#[derive(clap::Args)]
pub struct Build {
    /// Write a binary for clCreateProgramWithBinary
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
}

impl Build {
    pub fn run(&self, library: &Path) -> Result<()> {
        let session = Session::open(Platform::of_driver(library)?)?;
        let program = self.input.build(&session)?;
        let Some(output) = &self.output else { return Ok(()) };
        std::fs::write(output, program.binary()?)
            .with_context(|| format!("cannot write {}", output.display()))
    }
}

/// The values are those of `clExplainKernelFERROCL`.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Detail {
    /// The width, and each gather, scatter, divergent loop and lane-by-lane call
    Report,
    /// The vectorised code as LLVM IR
    Ir,
    /// The machine code
    Assembly,
}

#[derive(clap::Args)]
pub struct Explain {
    /// Only this kernel
    #[arg(short, long, value_name = "NAME")]
    kernel: Option<String>,
    /// What to print
    #[arg(short, long, value_enum, default_value_t = Detail::Report)]
    show: Detail,
    /// The global size of the launch, as in 1024,768 [default: 64 groups in each dimension of --local, or 1048576]
    #[arg(short, long, value_delimiter = ',', value_name = "SIZES")]
    global: Vec<usize>,
    /// The group size, as in 16,16 [default: the driver's choice]
    #[arg(short, long, value_delimiter = ',', value_name = "SIZES")]
    local: Vec<usize>,
    #[command(flatten)]
    input: Input,
}

impl Explain {
    pub fn run(&self, library: &Path, out: &mut dyn Write) -> Result<()> {
        let session = Session::open(Platform::of_driver(library)?)?;
        let program = self.input.build(&session)?;
        let mut names = program.kernel_names()?;
        ensure!(!names.is_empty(), "{} has no kernels", self.input.file.display());
        if let Some(wanted) = &self.kernel {
            ensure!(names.contains(wanted), "there is no kernel {wanted}, only {}", names.join(", "));
            names = vec![wanted.clone()];
        }
        for name in names {
            let local = match program.required_group_size(&name)? {
                Some(size) if self.global.is_empty() && self.local.is_empty() => {
                    size[..=size.iter().rposition(|&size| size > 1).unwrap_or(0)].to_vec()
                }
                _ => self.local.clone(),
            };
            let global = match (&self.global[..], &local[..]) {
                ([], []) => vec![1 << 20],
                ([], local) => local.iter().map(|size| size.saturating_mul(64)).collect(),
                (global, _) => global.to_vec(),
            };
            let text = program.explain(&name, &global, &local, self.show as u32);
            let text = text.with_context(|| format!("cannot explain {name}"))?;
            match self.show {
                Detail::Report => writeln!(out, "{name}: {}", text.trim_end().replace('\n', "\n  "))?,
                Detail::Ir | Detail::Assembly => writeln!(out, "{text}")?,
            }
        }
        Ok(())
    }
}
