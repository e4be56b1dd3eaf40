//! `cargo package` takes only a crate's own folder, so what a crate embeds must be in there, if only as a link.

use std::fs;
use std::path::{Component, Path};

use walkdir::WalkDir;

/// Whether the path, taken from `depth` folders below a crate's own, leads out of that.
fn leaves_crate(path: &str, depth: usize) -> bool {
    Path::new(path).components().take_while(|part| *part == Component::ParentDir).count() > depth
}

#[test]
fn no_published_crate_embeds_a_file_from_outside_its_folder() -> anyhow::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut crates =
        Vec::from(["host", "wit", "guest", "guest/rules", "guest/explain"].map(|folder| root.join(folder)));
    crates.extend(fs::read_dir(root.join("crates"))?.flatten().map(|entry| entry.path()));
    let mut embedded = 0;
    for file in crates.iter().flat_map(|folder| WalkDir::new(folder.join("src"))) {
        let file = file?;
        if file.path().extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let source = fs::read_to_string(file.path())?;
        // The WIT macros take their paths from the crate's folder, and the others from the file's.
        for (opening, depth) in
            [("include_bytes!(\"", file.depth()), ("include_str!(\"", file.depth()), ("path: \"", 0)]
        {
            for path in source.split(opening).skip(1).filter_map(|rest| rest.split('"').next()) {
                assert!(!leaves_crate(path, depth), "{} embeds {path}", file.path().display());
                embedded += 1;
            }
        }
    }
    assert!(embedded > 0);
    Ok(())
}
