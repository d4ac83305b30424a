//! Tests of terms through their public interface.

mod floats;
mod kquery;
mod properties;
mod rewrites;
mod scale;
mod solver_text;
