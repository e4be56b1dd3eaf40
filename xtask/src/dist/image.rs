//! Builds the controller's container image, with no container engine and no base image.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use super::{
    archive::release_build,
    oci::{Image, Tree, architecture},
};
use crate::{program, workspace};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// What the chart's default, `jobwright`, means to a node.
const REPOSITORY: &str = "docker.io/library/jobwright";
/// The Debian packages that the shared libraries come from.
const LIBRARY_PACKAGES: [&str; 2] = ["libc6", "libgcc-s1"];

#[derive(clap::Args)]
pub struct Args {
    /// Pack this binary, instead of making a release build
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Where to write the archive [default: target/dist/jobwright-VERSION-ARCH.oci.tar]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    ensure!(
        cfg!(target_os = "linux"),
        "the image holds a Linux binary, so it is built on Linux\n  \
         help: run this in a Linux container or virtual machine that has Rust"
    );
    let binary = args.binary.clone().map_or_else(release_build, Ok)?;
    let usual = || workspace::root().join(format!("target/dist/jobwright-{VERSION}-{}.oci.tar", architecture()));
    let archive = args.output.clone().unwrap_or_else(usual);
    eprintln!("The image's digest is {}", pack(&binary, &archive)?);
    println!("{}", archive.display());
    Ok(())
}

/// Writes the image of this binary, and gives its digest.
pub fn pack(binary: &Path, archive: &Path) -> Result<String> {
    let mut files = Tree::default();
    files.program("/usr/local/bin/jobwright", binary)?;
    let linked = program::read(Command::new("ldd").arg(binary).env_remove("LD_LIBRARY_PATH").env_remove("LD_PRELOAD"))?;
    for library in libraries(&linked).with_context(|| format!("cannot pack {}", binary.display()))? {
        files.program(library, library)?;
    }
    for package in LIBRARY_PACKAGES {
        let notice = format!("/usr/share/doc/{package}/copyright");
        if let Ok(text) = fs::read(&notice) {
            files.file(notice, text);
        }
    }
    files.file("/usr/share/doc/jobwright/LICENSE", fs::read(workspace::root().join("LICENSE"))?);
    files.file("/etc/ssl/certs/ca-certificates.crt", certificate_authorities());
    files.file("/etc/nsswitch.conf", "hosts: files dns\n");
    files.file("/etc/passwd", "nonroot:x:65532:65532::/nonexistent:/sbin/nologin\n");
    files.file("/etc/group", "nonroot:x:65532:\n");
    files.temporary_folder();

    let config = json!({
        "User": "65532:65532",
        // With one heap for all threads, the cache reuses the memory that compiling the core has freed.
        "Env": ["PATH=/usr/local/bin", "MALLOC_ARENA_MAX=1"],
        "Entrypoint": ["jobwright"],
        "Cmd": ["--help"],
        "Labels": {
            "org.opencontainers.image.title": "jobwright",
            "org.opencontainers.image.version": VERSION,
            "org.opencontainers.image.licenses": env!("CARGO_PKG_LICENSE"),
        },
    });
    Image { repository: REPOSITORY, tag: VERSION, config, files: &files }.write(archive)
}

/// The shared libraries and the loader in what `ldd` printed.
fn libraries(linked: &str) -> Result<Vec<&Path>> {
    let missing: Vec<_> = linked.lines().filter(|line| line.contains("not found")).map(str::trim).collect();
    ensure!(missing.is_empty(), "this machine lacks a library that it needs: {}", missing.join(", "));
    Ok(linked.split_whitespace().filter(|word| word.starts_with('/')).map(Path::new).collect())
}

/// Mozilla's roots, for fetching cores and plugins from registries. This machine's own list may hold private ones.
fn certificate_authorities() -> String {
    let mut bundle = String::new();
    for certificate in webpki_root_certs::TLS_SERVER_ROOT_CERTS {
        // 48 bytes make one of PEM's lines of 64 characters.
        let lines: String = certificate.chunks(48).map(|bytes| BASE64_STANDARD.encode(bytes) + "\n").collect();
        bundle += &format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n");
    }
    bundle
}

#[cfg(test)]
mod tests {
    use tokio_rustls::rustls::pki_types::{CertificateDer, pem::PemObject};

    use super::*;

    #[test]
    fn the_loader_and_each_library_are_packed_and_a_missing_one_is_an_error() {
        let linked = "\tlinux-vdso.so.1 (0x7f)\n\tlibc.so.6 => /lib/libc.so.6 (0x7e)\n\t/lib64/ld.so.2 (0x7d)\n";
        assert_eq!(libraries(linked).unwrap(), ["/lib/libc.so.6", "/lib64/ld.so.2"].map(Path::new));
        let error = libraries("\tlibgcc_s.so.1 => not found\n").unwrap_err();
        assert!(error.to_string().contains("libgcc_s.so.1"), "{error}");
    }

    #[test]
    fn rustls_reads_every_root_back_from_the_bundle() {
        let bundle = certificate_authorities();
        let read: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(bundle.as_bytes()).collect();
        assert_eq!(read.unwrap(), webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    }
}
