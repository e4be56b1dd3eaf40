pub fn decide(_: &jobwright_wit::CronjobInput) -> Result<jobwright_wit::Decision, String> {
    Err("not written".into())
}
