//! The contract between Jobwright's host and its core.
