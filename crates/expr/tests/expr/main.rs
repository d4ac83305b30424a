//! Tests of terms through their public interface.

mod floats;
mod properties;
