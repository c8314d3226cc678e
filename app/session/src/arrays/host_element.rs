//! The Rust types that a slice on the host may have, to be used as an array.

use cugraft_formats::Number;

mod sealed {
    pub trait Sealed: Copy + Send + Sync + 'static {
        const NUMBER: cugraft_formats::Number;

        /// Adds the lengths of its own axes to a shape.
        fn add_axes(shape: &mut Vec<usize>);
    }
}

/// A number, or an array of them to any depth. A slice of them is a [`Source`](crate::Source): `&[[f32; 3]]`
/// has shape (N, 3).
pub trait HostElement: sealed::Sealed {}

impl<T: sealed::Sealed> HostElement for T {}

macro_rules! numbers {
    ($($rust:ty => $number:ident),+) => {$(
        impl sealed::Sealed for $rust {
            const NUMBER: Number = Number::$number;

            fn add_axes(_: &mut Vec<usize>) {}
        }
    )+};
}

numbers!(bool => Bool, f32 => F32, f64 => F64);
numbers!(i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64);
#[cfg(target_pointer_width = "64")]
numbers!(isize => I64, usize => U64);

impl<T: sealed::Sealed, const N: usize> sealed::Sealed for [T; N] {
    const NUMBER: Number = T::NUMBER;

    fn add_axes(shape: &mut Vec<usize>) {
        shape.push(N);
        T::add_axes(shape);
    }
}
