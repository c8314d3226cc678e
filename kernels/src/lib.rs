//! Compiles CUDA C++ for an NVIDIA GPU or for the CPU, and runs it on the CPU.
//!
//! This crate is a part of cugraft. Its API is internal, and may change in any release.
//!
//! Gather [`Sources`], say in a [`Request`] which kernels and types you need, and give both to a
//! [`Compiler`]. The [`Program`] that comes back has the compiled image and each kernel's signature.
//!
//! # Calling a kernel
//!
//! Each kernel gets a generated entry point, which takes 64-bit words:
//!
//! | word | meaning |
//! |---|---|
//! | 0 | the address of a parameter block, an array of words |
//! | 1 | a mask: bit `i` says that argument `i` is an index into the block, not a value |
//! | 2… | one word for each parameter: an address, or a scalar in the low bytes. One unused word if there is no parameter |
//!
//! Values that change every frame go in the block, so a graph that holds the launch stays as it is.
//! A struct, a vector or a texture is built from such words, as its [`Form`] says.

mod attempt;
mod blame;
mod cache;
mod compiler;
mod compose;
mod cpu;
mod error;
mod form;
#[doc(hidden)]
pub mod home;
mod host_compiler;
mod hosted;
mod image;
mod job;
mod layout;
mod locate;
mod nvcc;
mod nvrtc;
mod options;
mod prelude;
mod program;
mod request;
mod scratch;
mod signature;
mod sources;
mod toolkit;
mod usage;
mod verdict;

pub use cache::Cache;
pub use compiler::Compiler;
pub use cpu::{CpuKernel, CpuModule};
pub use error::Error;
pub use form::{Edge, Form, Mismatch, Sampler};
pub use layout::{Axis, Field};
#[doc(hidden)]
pub use locate::nvjpeg_candidates;
pub use program::{Kernel, Program};
pub use request::Request;
pub use signature::{Family, Parameter, Passing, Type};
pub use sources::Sources;
