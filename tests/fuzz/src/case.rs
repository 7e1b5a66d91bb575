//! A kernel with its launch and its right results, kept as one `.cl` file.

use std::fmt;
use std::str::FromStr;

use ferrocl_tests::{Cl, Local, Range};
use serde::{Deserialize, Serialize};

use crate::ast::Program;
use crate::evaluate::{Fault, evaluate};
use crate::print;

const OPENING: &str = "\n/* launch\n";
const CLOSING: &str = "\n*/\n";
/// Stands for a byte of padding among the expected ones.
const ANY: &str = "??";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    #[serde(skip)]
    source: String,
    options: String,
    launches: Vec<Grid>,
    buffers: Vec<Buffer>,
    arguments: Vec<Argument>,
    /// The bytes that the kernel changes: a buffer, an offset and hexadecimal digits.
    expected: Vec<(usize, usize, String)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub dimensions: usize,
    pub global: [usize; 3],
    pub local: [usize; 3],
    pub offset: [usize; 3],
    /// The kernel knows nothing of groups, so the driver picks their size.
    pub any_group: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Buffer {
    pub size: usize,
    pub fill: Fill,
    pub seed: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Fill {
    Bits,
    /// Words below 16.
    Small,
    /// Words that read as moderate numbers, both as `float` and in pairs as `double`.
    Reals,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Argument {
    /// A buffer, or its sub-buffer from an offset on.
    Buffer(usize, usize),
    Local(usize),
    Value(Vec<u8>),
}

impl Buffer {
    /// Stored cases depend on these bytes, so they come from no library's generator.
    pub fn contents(&self) -> Vec<u8> {
        let words = (0u32..).map(|position| {
            let mixed = (position ^ self.seed).wrapping_mul(0x9e37_79b1);
            let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b);
            let mixed = mixed ^ mixed >> 13;
            match self.fill {
                Fill::Bits => mixed,
                Fill::Small => mixed % 16,
                Fill::Reals => (mixed & 0x81ff_ffff) + 0x3f00_0000,
            }
        });
        words.flat_map(u32::to_le_bytes).take(self.size).collect()
    }
}

impl Case {
    pub fn new(program: &Program) -> Result<Case, Fault> {
        let results = evaluate(program)?;
        let (source, arguments) = print::source(program);
        let mut expected = Vec::new();
        for (index, (buffer, after)) in program.buffers.iter().zip(results).enumerate() {
            const PIECE: usize = 32;
            let before = buffer.contents();
            for (piece, (before, after)) in before.chunks(PIECE).zip(after.chunks(PIECE)).enumerate() {
                if before.iter().zip(after).any(|(before, after)| Some(*before) != *after) {
                    expected.push((index, piece * PIECE, hexadecimal(after.iter().copied())));
                }
            }
        }
        let options = format!("-cl-std={} -cl-fp32-correctly-rounded-divide-sqrt", program.standard);
        Ok(Case {
            source,
            options,
            launches: program.launches(),
            buffers: program.buffers.clone(),
            arguments,
            expected,
        })
    }

    /// Runs the kernel in this process, and describes the first differences, if there are any.
    pub fn run(&self, cl: &Cl) -> Result<(), String> {
        let kernel = cl.program(&self.source, &self.options).kernel("generated");
        let buffers: Vec<_> = self.buffers.iter().map(|buffer| cl.buffer(&buffer.contents())).collect();
        let mut sub_buffers = Vec::new();
        for (position, argument) in (0..).zip(&self.arguments) {
            let set = match argument {
                Argument::Buffer(index, 0) => kernel.try_arg(position, &buffers[*index]),
                Argument::Buffer(index, offset) => {
                    sub_buffers.push(buffers[*index].slice(*offset..buffers[*index].len));
                    kernel.try_arg(position, &sub_buffers[sub_buffers.len() - 1])
                }
                Argument::Local(size) => kernel.try_arg(position, &Local(*size)),
                Argument::Value(bytes) => kernel.try_arg(position, &ferrocl_tests::Bytes(bytes)),
            };
            set.expect("clSetKernelArg");
        }
        for &Grid { dimensions, global, local, offset, any_group } in &self.launches {
            let local = (!any_group).then_some(local);
            cl.run(&kernel, Range { dimensions: dimensions as u32, global, local, offset: Some(offset) });
        }

        let mut differences = Vec::new();
        for (index, buffer) in buffers.iter().enumerate() {
            let (found, expected) = (cl.read(buffer), self.expected_contents(index));
            for (word, (found, expected)) in found.chunks(4).zip(expected.chunks(4)).enumerate() {
                if found
                    .iter()
                    .zip(expected)
                    .any(|(found, expected)| expected.is_some_and(|byte| byte != *found))
                {
                    let found = hexadecimal(found.iter().rev().copied().map(Some));
                    let expected = hexadecimal(expected.iter().rev().copied());
                    differences.push(format!("b{index}, 32-bit word {word}: 0x{found}, not 0x{expected}"));
                }
            }
        }
        match differences.len() {
            0 => Ok(()),
            count => Err(format!("{count} words differ\n{}", differences[..count.min(6)].join("\n"))),
        }
    }

    fn expected_contents(&self, index: usize) -> Vec<Option<u8>> {
        let mut bytes: Vec<_> = self.buffers[index].contents().into_iter().map(Some).collect();
        for (_, offset, digits) in self.expected.iter().filter(|(buffer, ..)| *buffer == index) {
            for (byte, start) in bytes[*offset..].iter_mut().zip((0..digits.len()).step_by(2)) {
                let pair = &digits[start..start + 2];
                *byte =
                    (pair != ANY).then(|| u8::from_str_radix(pair, 16).expect("the digits are hexadecimal"));
            }
        }
        bytes
    }
}

fn hexadecimal(bytes: impl Iterator<Item = Option<u8>>) -> String {
    bytes.map(|byte| byte.map_or(ANY.to_owned(), |byte| format!("{byte:02x}"))).collect()
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let launch = serde_json::to_string(self).expect("plain data serialises");
        let launch = ["launches", "buffers", "arguments", "expected"]
            .iter()
            .fold(launch, |launch, key| launch.replace(&format!(",\"{key}\""), &format!(",\n\"{key}\"")));
        write!(f, "{}{OPENING}{}{CLOSING}", self.source, launch.replace("\"],", "\"],\n"))
    }
}

impl FromStr for Case {
    type Err = String;

    fn from_str(text: &str) -> Result<Case, String> {
        let (source, launch) =
            text.rsplit_once(OPENING).ok_or("the file does not end with a launch comment")?;
        let case =
            serde_json::from_str(launch.trim_end_matches(CLOSING)).map_err(|error| error.to_string())?;
        Ok(Case { source: source.to_owned(), ..case })
    }
}
