//! Tests of terms through their public interface.

mod facts;
mod floats;
mod inputs;
mod kquery;
mod properties;
mod rewrites;
mod scale;
mod solver_text;
