//! A Kubernetes Job and CronJob controller whose decisions are made by a sandboxed WebAssembly core.
