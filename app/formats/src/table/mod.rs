//! Reads points from a table of text, such as an XYZ or a CSV file.
//!
//! - `records`: splits lines into fields;
//! - `numbers`: reads a field, with a decimal point or a decimal comma;
//! - `heading`: finds where the table starts, and what its columns are;
//! - `read`: makes the points.

mod heading;
mod numbers;
mod read;
mod records;

pub(crate) use read::read;
