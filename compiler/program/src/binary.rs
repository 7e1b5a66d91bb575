//! Program binaries, laid out as docs/binaries.md says. Every later release must read them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::object::{Code, Object};
use crate::options::CompileOptions;
use crate::{BinaryType, Error, Il, Member, Program};

const MAGIC: &[u8; 8] = b"FERROCL\0";
const VERSION: u32 = 1;
const BINARY_TYPES: [(u8, BinaryType); 3] =
    [(1, BinaryType::Object), (2, BinaryType::Library), (4, BinaryType::Executable)];
const TEXT: u8 = 0;
const SPIRV: u8 = 1;

/// The kind of code, whether link options apply, the options, the code and the specialisation constants.
type Record<Bytes> = (u8, bool, String, Bytes, BTreeMap<u32, Vec<u8>>);

fn invalid(reason: impl std::fmt::Display) -> Error {
    Error::Binary(format!("the program binary {reason}"))
}

impl Program {
    /// The program binary.
    pub fn export(&self) -> Vec<u8> {
        let binary_type =
            BINARY_TYPES.iter().find(|entry| entry.1 == self.binary_type).map_or(0, |entry| entry.0);
        let records: Vec<Record<&[u8]>> = self.members.iter().map(Member::to_record).collect();
        let mut binary = borsh::to_vec(&(MAGIC, VERSION, binary_type, records)).unwrap_or_default();
        binary.extend(blake3::hash(&binary).as_bytes());
        binary
    }

    /// Checks and opens a program binary. This compiles nothing.
    pub fn import(binary: &[u8]) -> Result<Program, Error> {
        let rest = binary.strip_prefix(MAGIC).ok_or_else(|| invalid("was not made by Ferrocl"))?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(|| invalid("is cut short"))?;
        let version = u32::from_le_bytes(*version);
        if version != VERSION {
            return Err(invalid(format!("has format {version}, which this release does not know")));
        }
        let (contents, checksum) = rest.split_last_chunk().ok_or_else(|| invalid("is cut short"))?;
        if blake3::hash(&binary[..binary.len() - blake3::OUT_LEN]) != blake3::Hash::from_bytes(*checksum) {
            return Err(invalid("is cut short or altered"));
        }
        let (code, records): (u8, Vec<Record<Vec<u8>>>) =
            borsh::from_slice(contents).map_err(|error| invalid(format!("is malformed: {error}")))?;
        let binary_type = BINARY_TYPES
            .iter()
            .find(|entry| entry.0 == code)
            .ok_or_else(|| invalid("has an unknown type"))?
            .1;
        let members = records.into_iter().map(Member::from_record).collect::<Result<_, _>>()?;
        Ok(Program { binary_type, members, executable: None })
    }
}

impl Member {
    fn to_record(&self) -> Record<&[u8]> {
        let (kind, code, constants) = match &self.object.code {
            Code::Text(text) => (TEXT, text.as_bytes(), BTreeMap::new()),
            Code::Il(il) => (SPIRV, il.bytes(), il.constants.clone()),
        };
        (kind, self.takes_link_options, self.object.dialect.to_options(), code, constants)
    }

    fn from_record(
        (kind, takes_link_options, options, code, constants): Record<Vec<u8>>,
    ) -> Result<Member, Error> {
        let options = CompileOptions::parse(&options)
            .map_err(|_| invalid(format!("has unknown options: {options}")))?;
        let code = match kind {
            TEXT => Code::Text(String::from_utf8_lossy(&code).into()),
            SPIRV => {
                let mut il = Il::new(&code)?;
                il.constants = constants;
                Code::Il(il)
            }
            _ => return Err(invalid("holds an unknown kind of code")),
        };
        Ok(Member { object: Arc::new(Object::new(code, options.dialect)), takes_link_options })
    }
}
