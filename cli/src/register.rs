//! `install` and `uninstall`.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::driver::IDENTITY;

pub const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";
/// Where the Debian package keeps the library, which then needs no copy.
const PACKAGED: &str = "/usr/lib/ferrocl";

#[derive(clap::Args)]
pub struct Scope {
    /// For every user, in /etc/OpenCL/vendors. This is the default, and needs root
    #[arg(long, conflicts_with = "user")]
    system: bool,
    /// For you alone, through OCL_ICD_VENDORS. The system's other drivers stay visible
    #[arg(long)]
    user: bool,
    /// Treat this folder as the root of the file system, as when preparing an image
    #[arg(long, value_name = "DIR", default_value = "/", hide_default_value = true)]
    root: PathBuf,
}

/// The paths of one installation, as the loader will see them.
struct Layout {
    library: PathBuf,
    vendors: PathBuf,
    /// The file that sets `OCL_ICD_VENDORS` at login, since loaders know no folder of the user's.
    environment: Option<PathBuf>,
}

impl Scope {
    fn layout(&self) -> Result<Layout> {
        if !self.user {
            let library = Path::new("/usr/local/lib/ferrocl").join(&IDENTITY.library);
            return Ok(Layout { library, vendors: SYSTEM_VENDORS.into(), environment: None });
        }
        let own = dirs::data_dir().context("there is no home folder")?.join("ferrocl");
        let environment = dirs::config_dir().map(|folder| folder.join("environment.d/ferrocl.conf"));
        Ok(Layout { library: own.join(&IDENTITY.library), vendors: own.join("vendors"), environment })
    }

    fn on_disk(&self, path: &Path) -> PathBuf {
        self.root.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Replaces a file in one step, since a running program may have the old one mapped.
    fn put(&self, path: &Path, mut contents: impl Read, out: &mut dyn Write) -> Result<()> {
        let path = self.on_disk(path);
        let folder = path.parent().unwrap_or(&self.root);
        let mut write = || {
            let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
            fs::create_dir_all(folder)?;
            // Root's umask must not hide the driver from other users.
            for made in missing.iter().filter(|made| !self.user && made.exists()) {
                fs::set_permissions(made, Permissions::from_mode(0o755))?;
            }
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            io::copy(&mut contents, &mut file)?;
            file.as_file().set_permissions(Permissions::from_mode(0o644))?;
            file.persist(&path).map_err(io::Error::from)
        };
        write().map_err(|error| self.refusal("write", &path, error))?;
        Ok(writeln!(out, "wrote {}", path.display())?)
    }

    fn refusal(&self, verb: &str, path: &Path, error: io::Error) -> anyhow::Error {
        let needs_root = !self.user && error.kind() == io::ErrorKind::PermissionDenied;
        let advice = if needs_root { " (run this with sudo, or use --user)" } else { "" };
        anyhow::Error::new(error).context(format!("cannot {verb} {}{advice}", path.display()))
    }
}

/// The `.icd` files in a folder.
pub fn icd_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = paths.filter(|path| path.extension().is_some_and(|end| end == "icd")).collect();
    files.sort();
    files
}

/// The library is copied, so that the registration outlives a build folder and runs no code of another user's.
pub fn install(scope: &Scope, library: &Path, out: &mut dyn Write) -> Result<()> {
    let Layout { library: copy, vendors, environment } = scope.layout()?;
    let installed = if library.starts_with(PACKAGED) {
        library
    } else {
        scope.put(&copy, File::open(library)?, out)?;
        &copy
    };
    let line = [installed.as_os_str().as_encoded_bytes(), b"\n"].concat();
    scope.put(&vendors.join(&IDENTITY.icd_file), &line[..], out)?;
    let Some(environment) = environment else { return Ok(()) };

    let others = icd_files(&scope.on_disk(SYSTEM_VENDORS.as_ref()));
    for name in others.iter().filter_map(|path| path.file_name()) {
        let link = scope.on_disk(&vendors.join(name));
        if link.symlink_metadata().is_err() {
            symlink(Path::new(SYSTEM_VENDORS).join(name), link)?;
        }
    }
    let folder = vendors.to_string_lossy();
    let escaped = folder.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "$$");
    scope.put(&environment, format!("OCL_ICD_VENDORS=\"{escaped}\"\n").as_bytes(), out)?;
    writeln!(
        out,
        "Desktop sessions find the driver from your next login on. For a shell, run this or add it to its profile:"
    )?;
    Ok(writeln!(out, "export OCL_ICD_VENDORS={}", shlex::try_quote(&folder)?)?)
}

pub fn uninstall(scope: &Scope, out: &mut dyn Write) -> Result<()> {
    let Layout { library, vendors, environment } = scope.layout()?;
    let links = if scope.user { icd_files(&scope.on_disk(&vendors)) } else { Vec::new() };
    let own = [vendors.join(&IDENTITY.icd_file), library.clone()].into_iter().chain(environment);
    let mut was_installed = false;
    for path in own.map(|path| scope.on_disk(&path)).chain(links.into_iter().filter(|path| path.is_symlink()))
    {
        match fs::remove_file(&path) {
            Ok(()) => writeln!(out, "removed {}", path.display())?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            Err(error) => return Err(scope.refusal("remove", &path, error)),
        }
        was_installed = true;
    }
    // A folder that holds anything else stays.
    for folder in scope.user.then_some(&*vendors).into_iter().chain(library.parent()) {
        _ = fs::remove_dir(scope.on_disk(folder));
    }
    if !was_installed {
        writeln!(
            out,
            "{} was not installed for {}.",
            IDENTITY.name,
            if scope.user { "you alone" } else { "the system" }
        )?;
    } else if scope.user {
        writeln!(
            out,
            "Unset OCL_ICD_VENDORS in your shell and its profile, or programs will find no driver."
        )?;
    }
    Ok(())
}
