//! The driver's names, and where its library is.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};

#[derive(serde::Deserialize)]
pub struct Identity {
    pub name: String,
    pub library: String,
    pub icd_file: String,
}

pub static IDENTITY: LazyLock<Identity> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../vendor-icd.json")).expect("vendor-icd.json holds the identity")
});

/// Cargo and the wheel put the library beside this command, and the Debian package below `lib`.
pub fn find_library(given: Option<&Path>) -> Result<PathBuf> {
    if let Some(given) = given {
        return given.canonicalize().with_context(|| format!("cannot find {}", given.display()));
    }
    let command = std::env::current_exe()?;
    let places = ["", "../lib/ferrocl"].map(|folder| command.with_file_name(folder).join(&IDENTITY.library));
    let found = places.iter().find_map(|place| place.canonicalize().ok());
    found.with_context(|| format!("cannot find {}: name the library with --library", places[0].display()))
}
