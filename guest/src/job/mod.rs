pub fn decide(_: &jobwright_wit::JobInput) -> Result<jobwright_wit::Decision, String> {
    Err("not written".into())
}
