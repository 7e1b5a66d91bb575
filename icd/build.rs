//! Hands the driver's identity to the code, and tells the linker what a driver needs.

use std::collections::BTreeMap;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    const IDENTITY: &str = "../vendor-icd.json";
    println!("cargo::rerun-if-changed={IDENTITY}");
    let identity: BTreeMap<String, String> = serde_json::from_slice(&std::fs::read(IDENTITY)?)?;
    for (key, value) in &identity {
        println!("cargo::rustc-env=IDENTITY_{}={value}", key.to_uppercase());
    }
    // The loader exports the same names as we do, and must never stand in for them.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    // Our threads outlive a `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    Ok(())
}
