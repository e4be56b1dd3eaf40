pub fn decide(_: &jobwright_wit::OrphanInput) -> Result<jobwright_wit::Decision, String> {
    Err("not written".into())
}
