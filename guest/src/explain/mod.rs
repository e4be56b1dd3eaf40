use jobwright_wit::ExplainInput;
pub fn answer(_: &ExplainInput) -> Result<String, crate::Error> {
    Ok(String::new())
}
