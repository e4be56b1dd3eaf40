//! The simulator as a component, for the browser playground.
