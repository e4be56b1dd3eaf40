#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args) -> anyhow::Result<()> {
    anyhow::bail!("PLACEHOLDER")
}

#[derive(clap::Args)]
pub struct ManifestArgs {}

pub fn manifests(_: &ManifestArgs) -> anyhow::Result<()> {
    anyhow::bail!("PLACEHOLDER")
}
