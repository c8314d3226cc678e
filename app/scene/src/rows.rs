//! Finds where the numbers that a draw takes lie in a buffer's elements.

use std::collections::HashMap;

use cugraft_formats::{Lane, Number, RowLayout};
use cugraft_kernels::{Family, Field, Type};

use crate::numeric::Numeric;

/// The types whose names do not tell their layouts, by those names. Only the compiler knows them.
pub(crate) type CompiledTypes = HashMap<String, Type>;

/// Each `pose_format`, and the numbers in one such pose.
pub(crate) const POSE_FORMATS: [(&str, u32); 3] =
    [("position", 3), ("position_quaternion", 7), ("matrix", 16)];

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

/// A buffer's element, as far as it is made of numbers that can be narrowed.
pub(crate) enum Element<'a> {
    Vector { number: Number, lanes: u32 },
    Struct { bytes: u32, fields: &'a [Field] },
}

impl<'a> Element<'a> {
    pub(crate) fn named(name: &str, types: &'a CompiledTypes) -> Option<Self> {
        if let Some(Numeric { dtype, lanes, .. }) = Numeric::named(name) {
            let family = match &dtype[..1] {
                "f" => Family::Floating,
                "i" => Family::Signed,
                _ => Family::Unsigned,
            };
            return Some(Self::Vector {
                number: number(family, dtype[1..].parse().ok()?)?,
                lanes: lanes as u32,
            });
        }
        let kind = types.get(name)?;
        Some(match kind.family {
            Family::Other => Self::Struct { bytes: kind.bytes, fields: kind.fields.as_deref()? },
            family => Self::Vector { number: number(family, kind.lane_bytes())?, lanes: kind.lanes },
        })
    }

    pub(crate) fn bytes(&self) -> u32 {
        match *self {
            Self::Vector { number, lanes } => number.bytes() as u32 * lanes,
            Self::Struct { bytes, .. } => bytes,
        }
    }

    /// The number at `path`, or up to three components of the vector or the array there. The path has dots,
    /// and is empty for the whole element.
    pub(crate) fn member(&self, path: &str) -> Option<RowLayout> {
        let component = |name: &str| {
            let own = if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
            self.numbers(&own).filter(|lanes| lanes.len() == 1).map(|lanes| lanes[0])
        };
        let mut lanes =
            self.numbers(path).unwrap_or_else(|| COMPONENTS.into_iter().map_while(component).collect());
        lanes.truncate(3);
        (!lanes.is_empty()).then(|| RowLayout { stride: self.bytes().into(), lanes })
    }

    /// Whole poses of `numbers` numbers, if elements like this hold those with no gaps.
    pub(crate) fn poses(&self, numbers: u32) -> Option<RowLayout> {
        let number = match *self {
            Self::Vector { lanes: 3.., .. } if numbers == 3 => return self.member(""),
            Self::Vector { number, lanes } if lanes == 1 || lanes == 4 && numbers == 16 => number,
            Self::Vector { .. } => return None,
            Self::Struct { bytes, fields } => {
                let first = number_of(fields.first()?)?;
                let is_packed = bytes == first.bytes() as u32 * numbers
                    && fields.iter().all(|field| number_of(field) == Some(first))
                    && fields.iter().map(numbers_in).sum::<u64>() >= numbers.into();
                (is_packed && (numbers != 7 || check_position_is_first(fields).is_ok())).then_some(first)?
            }
        };
        Some(RowLayout::packed(number, numbers))
    }

    /// The numbers of the one field at `path`, or the component that the path's end names.
    fn numbers(&self, path: &str) -> Option<Vec<Lane>> {
        let (outer, last) = path.rsplit_once('.').unwrap_or(("", path));
        self.field(path).or_else(|| {
            let lanes = self.field(outer).filter(|lanes| lanes.len() > 1)?;
            Some(vec![*lanes.get(COMPONENTS.iter().position(|&name| name == last)?)?])
        })
    }

    fn field(&self, path: &str) -> Option<Vec<Lane>> {
        let (number, offset, count) = match *self {
            Self::Vector { number, lanes } => path.is_empty().then_some((number, 0, lanes.into()))?,
            Self::Struct { fields, .. } => {
                let field = fields.iter().find(|field| field.path == path)?;
                let is_flat = match field.axes[..] {
                    [] => true,
                    [axis] => {
                        field.lanes == 1 && axis.length > 1 && axis.stride == u64::from(field.lane_bytes)
                    }
                    _ => false,
                };
                is_flat.then_some((number_of(field)?, field.offset as u32, numbers_in(field)))?
            }
        };
        let lane = |index| Lane { number, offset: offset + index * number.bytes() as u32 };
        Some((0..count.min(4) as u32).map(lane).collect())
    }
}

fn number(family: Family, bytes: u32) -> Option<Number> {
    Some(match (family, bytes) {
        (Family::Floating, 4) => Number::F32,
        (Family::Floating, 8) => Number::F64,
        (Family::Signed, 4) => Number::I32,
        (Family::Signed, 8) => Number::I64,
        (Family::Unsigned, 4) => Number::U32,
        (Family::Unsigned, 8) => Number::U64,
        _ => return None,
    })
}

fn number_of(field: &Field) -> Option<Number> {
    number(field.family, field.lane_bytes).filter(|_| field.bits.is_none())
}

pub(crate) fn numbers_in(field: &Field) -> u64 {
    field.axes.iter().map(|axis| axis.length).product::<u64>() * u64::from(field.lanes)
}

/// Catches the two usual ways for a struct of seven numbers to be in another order.
pub(crate) fn check_position_is_first(fields: &[Field]) -> Result<(), &'static str> {
    let is_w =
        |field: &Field| field.path.rsplit(['.', '_']).next().is_some_and(|it| ["w", "qw"].contains(&it));
    if fields.first().is_some_and(|first| numbers_in(first) == 4) {
        Err("which starts with four floats, but a pose starts with its position")
    } else if fields.iter().any(|field| is_w(field) && field.offset != 6 * u64::from(field.lane_bytes)) {
        Err("whose `w` is not last, but a pose is a position and then a quaternion x, y, z, w")
    } else {
        Ok(())
    }
}
