//! An in-memory cluster and a virtual clock around Jobwright's driver.
