//! Records the compiler and the build's kind, which every report states.

use std::{env, error::Error, process::Command};

fn main() -> Result<(), Box<dyn Error>> {
    let version = Command::new(env::var("RUSTC")?).arg("--version").output()?.stdout;
    println!("cargo::rustc-env=RINGLAB_RUSTC={}", String::from_utf8(version)?.trim());
    println!("cargo::rustc-env=RINGLAB_TARGET={}", env::var("TARGET")?);
    println!("cargo::rustc-env=RINGLAB_PROFILE={}", env::var("PROFILE")?);
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
