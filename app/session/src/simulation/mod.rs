//! A scene that is running: its plan, its parameters and its plots.

mod builder;
pub(crate) mod carry_over;
pub(crate) mod history;
mod plots;
mod reports;
mod running;

pub use builder::{Builder, Built, rehearse};
pub use reports::PlotRow;
pub use running::Simulation;
pub(crate) use {builder::evaluate_frame, reports::Reports, running::OpenBuffer};
