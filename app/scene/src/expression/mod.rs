//! The expressions that stand wherever a scene file takes a number, in 64-bit arithmetic.

mod inputs;
mod operator;
mod parse;
#[cfg(test)]
mod tests;
mod tree;
mod value;

pub use inputs::{Inputs, ViewInputs};
pub(crate) use {
    inputs::{Input, VIEW_NAMES},
    operator::Operator,
    parse::{parse_expression, parse_expression_at},
    tree::{Expression, Number, whole_number},
    value::{ResultType, Value},
};
