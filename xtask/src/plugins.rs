pub fn build() -> anyhow::Result<()> {
    anyhow::bail!("PLACEHOLDER")
}
