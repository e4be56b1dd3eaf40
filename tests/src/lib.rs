//! A real control plane with a stand-in kubelet, and the tests that run on it.
