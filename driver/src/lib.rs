//! Jobwright's control loop, without I/O.
