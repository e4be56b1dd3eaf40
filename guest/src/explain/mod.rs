pub fn explain(_: &jobwright_wit::ExplainInput) -> Result<String, String> {
    Err("not written".into())
}
