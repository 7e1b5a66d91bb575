//! `cache`.

use std::io::Write;

use anyhow::{Context, Result};
use ferrocl_cache::Cache;

#[derive(Clone, Copy, Default, clap::Subcommand)]
pub enum Action {
    /// Print the cache's folder, size and bound. This is the default
    #[default]
    Size,
    /// Remove every entry. Kernels are then compiled again at their next launch
    Clear,
}

fn mebibytes(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}

impl Action {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let Some(cache) = Cache::of_user() else {
            return Ok(writeln!(
                out,
                "The cache is off: FERROCL_CACHE_SIZE is 0, or there is no home folder."
            )?);
        };
        let folder = cache.folder.display();
        if let Action::Clear = self {
            cache.clear().with_context(|| format!("cannot clear {folder}"))?;
        }
        let usage = cache.usage();
        Ok(writeln!(
            out,
            "{folder}: {} entries, {} of {}",
            usage.entries,
            mebibytes(usage.bytes),
            mebibytes(cache.max_bytes)
        )?)
    }
}
