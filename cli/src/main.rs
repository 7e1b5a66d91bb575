//! The `ferrocl` command. It holds no compiler: it opens the driver's library as any client would.

mod cache;
mod client;
mod compile;
mod doctor;
mod driver;
mod register;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Installs, checks and explains Ferrocl, an OpenCL driver for CPUs.
#[derive(Parser)]
#[command(name = "ferrocl", version, after_long_help = settings_help())]
struct Arguments {
    /// The driver's library [default: the one that came with this command]
    #[arg(long, global = true, value_name = "FILE")]
    library: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Register the driver, so that OpenCL programs find it
    Install(register::Scope),
    /// Remove what `install` made
    Uninstall(register::Scope),
    /// Find out whether programs see the driver, and why not; then run a checked kernel
    Doctor,
    /// Compile an OpenCL C or SPIR-V file and print its diagnostics
    Build(compile::Build),
    /// Show how each kernel of a file is vectorised, and which lines are slow
    Explain(compile::Explain),
    /// Show or clear the cache of machine code
    Cache {
        #[command(subcommand)]
        action: Option<cache::Action>,
    },
}

fn settings_help() -> String {
    let lines = ferrocl_abi::settings::ALL
        .iter()
        .map(|setting| format!("\n  {:<20}{}", setting.name, setting.meaning));
    format!("The driver's environment variables:{}", lines.collect::<String>())
}

fn run(Arguments { library, command }: Arguments, out: &mut dyn Write) -> anyhow::Result<()> {
    let library = || driver::find_library(library.as_deref());
    match command {
        Command::Install(scope) => register::install(&scope, &library()?, out),
        Command::Uninstall(scope) => register::uninstall(&scope, out),
        Command::Doctor => doctor::run(library(), out),
        Command::Build(build) => build.run(&library()?),
        Command::Explain(explain) => explain.run(&library()?, out),
        Command::Cache { action } => action.unwrap_or_default().run(out),
    }
}

fn main() -> ExitCode {
    let Err(error) = run(Arguments::parse(), &mut io::stdout()) else { return ExitCode::SUCCESS };
    // A reader such as `head` may leave early.
    if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        eprintln!("ferrocl: {error:#}");
    }
    ExitCode::FAILURE
}
