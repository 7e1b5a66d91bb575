//! An entry's bytes: the code, then a checksum that also ties it to its name.

pub fn seal(name: &[u8; 32], code: &[u8]) -> Vec<u8> {
    [code, blake3::keyed_hash(name, code).as_bytes()].concat()
}

/// The code, if the entry is whole and was sealed under this name.
pub fn open(name: &[u8; 32], mut entry: Vec<u8>) -> Option<Vec<u8>> {
    let (code, checksum) = entry.split_last_chunk::<{ blake3::OUT_LEN }>()?;
    if blake3::keyed_hash(name, code) != *checksum {
        return None;
    }
    entry.truncate(code.len());
    Some(entry)
}
