//! Puts a file's records or rows of numbers into a struct's fields: records by name, and rows in order.

use std::sync::Arc;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_formats::{Column, Items, Spool, Stored, memory};
use cugraft_kernels::{Family, Field, Type};

use crate::precise::FileDoubles;

/// The numbers that go by one name in a record or a struct.
struct Leaf {
    /// Such as `motion.velocity`.
    path: String,
    /// `None` for what is no number, such as a string, a pointer or a bit field.
    stored: Option<Stored>,
    offsets: Vec<usize>,
    /// A vector's components, or 1.
    lanes: usize,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Value,
    /// CUDA's small floats, such as `__half`, show only as an integer `__x`. They take the bits of a number
    /// of that size.
    Bits,
    /// A member of a union, which another may stand for.
    Alternative,
    /// A pointer, or a member that is named as padding. A file need not give it.
    Optional,
    /// A file's string, which only an array of bytes takes.
    Characters,
}

/// One number's way from a file's item into a struct.
struct Move<'a> {
    path: &'a str,
    from: usize,
    to: usize,
    stored: Stored,
    own: Stored,
}

const AS_BYTES: &str = "or save the struct's own bytes as uint8";

/// What a buffer starts as. Clones share the bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Contents {
    spool: Arc<Spool>,
    /// What the bytes are, until they are laid out as the buffer's type.
    items: Items,
    /// Whether the doubles of a struct's floats are to be kept, once it is laid out.
    pub(crate) keeps_doubles: bool,
    /// The file's own numbers, where the buffer's floats lose something of them.
    pub doubles: Option<FileDoubles>,
    /// What to say of one of those that is too large for its float, if a kernel would see that.
    pub(crate) misfit: Option<String>,
}

impl Contents {
    pub(crate) fn new(spool: Spool, items: Items) -> Self {
        Self { spool: spool.into(), items, keeps_doubles: false, doubles: None, misfit: None }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.spool.bytes() as u64
    }

    /// Gives `write` all of it a chunk at a time, with each one's offset.
    pub fn copy(&self, write: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<()> {
        self.spool.for_each_chunk(1, write)
    }

    /// The contents as `count` of `element`, and the names of the file's fields that it has no place for.
    pub(crate) fn laid_out(&self, element: &Type, count: u64) -> Result<(Self, Vec<String>)> {
        let size = element.bytes as usize;
        let has_own_size = count.checked_mul(size as u64) == Some(self.bytes());
        let unchanged = Self { items: Items::Bytes, ..self.clone() };
        if self.items == Items::Bytes || self.items == Items::Numbers(Stored::BYTE) && has_own_size {
            return Ok((unchanged, Vec::new()));
        }
        let members = members(element)?;
        let mut columns = Vec::new();
        let (item, moves) = match &self.items {
            Items::Records { bytes, columns: tree } => {
                flatten(tree, "", &[0], &mut columns)?;
                (*bytes, from_records(&mut columns, &members, element)?)
            }
            Items::Numbers(stored) => {
                let item = self.spool.bytes() / count as usize;
                if !self.spool.bytes().is_multiple_of(count as usize) || !item.is_multiple_of(stored.bytes) {
                    let numbers = self.spool.bytes() / stored.bytes;
                    return Err(Error::file(format!("its {numbers} numbers do not make {count} equal rows")));
                }
                (item, from_row(*stored, item, &members, element)?)
            }
            Items::Bytes | Items::Characters => unreachable!("bytes are taken as they are"),
        };
        let unused = columns.into_iter().map(|it| it.path).collect();
        let is_same = item == size
            && moves.len() == members.iter().map(|it| it.offsets.len()).sum::<usize>()
            && moves.iter().all(|it| it.from == it.to && it.stored == it.own);
        let contents = if is_same { unchanged } else { self.moved(item, &moves, size)? };
        Ok((contents, unused))
    }

    /// Makes a struct of `size` bytes from each item of `item` bytes.
    fn moved(&self, item: usize, moves: &[Move], size: usize) -> Result<Self> {
        let bytes = ((self.spool.bytes() / item) as u64).saturating_mul(size as u64);
        let keeps_double = |it: &Move| {
            self.keeps_doubles
                && it.own == Stored::FLOAT
                && it.stored.is_wide()
                && size.is_multiple_of(4)
                && it.to.is_multiple_of(4)
        };
        let mut spool = Spool::new(bytes)?;
        let mut doubles =
            moves.iter().any(keeps_double).then(|| Spool::new(bytes.saturating_mul(2))).transpose()?;
        let mut misfit = None;
        self.spool.for_each_chunk(item, |offset, chunk| {
            let first = offset / item;
            let mut structs = memory::filled(0, chunk.len() / item * size)?;
            // Each double that is kept, after the index of its float among the chunk's words.
            let mut kept = Vec::new();
            for (row, (from, to)) in chunk.chunks_exact(item).zip(structs.chunks_exact_mut(size)).enumerate()
            {
                for it @ Move { path, from: source, to: target, stored, own } in moves {
                    let value = stored.read(&from[*source..][..stored.bytes]);
                    let to = &mut to[*target..][..own.bytes];
                    if keeps_double(it) {
                        kept.push(((row * size + target) / 4, value.real()));
                    }
                    if own.write(value, to).is_none() {
                        let name = if path.is_empty() { String::new() } else { format!(" for `{path}`") };
                        let problem =
                            format!("its row {} has {value}{name}, which does not fit in {own}", first + row);
                        if !keeps_double(it) {
                            return Err(Error::file(problem));
                        }
                        to.copy_from_slice(&(value.real() as f32).to_le_bytes());
                        misfit.get_or_insert(problem);
                    }
                }
            }
            if let Some(doubles) = &mut doubles {
                let words = structs.as_chunks().0.iter();
                let mut widened: Vec<_> = words.map(|&word| f64::from(f32::from_le_bytes(word))).collect();
                kept.into_iter().for_each(|(index, double)| widened[index] = double);
                doubles.write(2 * first * size, bytemuck::cast_slice(&widened))?;
            }
            spool.write(first * size, &structs)
        })?;
        Ok(Self { doubles: doubles.map(FileDoubles::new), misfit, ..Self::new(spool, Items::Bytes) })
    }
}

/// Each of `starts`, followed by the further places of an array that starts there.
fn spread(starts: &[usize], offset: usize, length: usize, stride: usize) -> Result<Vec<usize>> {
    let mut all = Vec::new();
    memory::reserve(&mut all, starts.len().saturating_mul(length))?;
    all.extend(starts.iter().flat_map(|start| (0..length).map(move |index| start + offset + index * stride)));
    Ok(all)
}

fn flatten(columns: &[Column], prefix: &str, starts: &[usize], leaves: &mut Vec<Leaf>) -> Result<()> {
    for Column { name, offset, bytes, items } in columns.iter().filter(|it| it.bytes > 0) {
        let path = format!("{prefix}{name}");
        let (stride, stored) = match items {
            Items::Bytes => (*bytes, None),
            Items::Characters => (1, None),
            Items::Numbers(stored) => (stored.bytes, Some(*stored)),
            Items::Records { bytes, .. } => (*bytes, None),
        };
        let offsets = spread(starts, *offset, bytes / stride, stride)?;
        match items {
            Items::Records { columns, .. } => flatten(columns, &format!("{path}."), &offsets, leaves)?,
            Items::Characters => {
                leaves.push(Leaf { path, stored, offsets, lanes: 1, role: Role::Characters })
            }
            _ => leaves.push(Leaf { path, stored, offsets, lanes: 1, role: Role::Value }),
        }
    }
    Ok(())
}

fn number(family: Family, bytes: u32) -> Option<Stored> {
    let letter = match family {
        Family::Signed => 'i',
        Family::Unsigned => 'u',
        Family::Floating => 'f',
        Family::Boolean => 'b',
        _ => return None,
    };
    Stored::named(&format!("{letter}{bytes}"))
}

/// A type that is no struct, such as an enum or another name for `float3`, is one nameless member.
fn members(element: &Type) -> Result<Vec<Leaf>> {
    let Some(fields) = element.fields.as_ref().filter(|_| element.family == Family::Other) else {
        let lanes = element.lanes as usize;
        let offsets = spread(&[0], 0, lanes, element.lane_bytes() as usize)?;
        let stored = number(element.family, element.lane_bytes());
        return Ok(vec![Leaf { path: String::new(), stored, offsets, lanes, role: Role::Value }]);
    };
    fields.iter().map(member).collect()
}

fn member(field: &Field) -> Result<Leaf> {
    let mut offsets = vec![field.offset as usize];
    for axis in &field.axes {
        offsets = spread(&offsets, 0, axis.length as usize, axis.stride as usize)?;
    }
    let lanes = field.lanes as usize;
    let offsets = spread(&offsets, 0, lanes, field.lane_bytes as usize)?;
    let name = field.path.rsplit('.').next().unwrap_or_default();
    let stem = name.trim_matches(|c: char| c == '_' || c.is_ascii_digit());
    let role = if field.is_pointer || ["pad", "padding"].contains(&stem) {
        Role::Optional
    } else if name == "__x" {
        Role::Bits
    } else if field.is_in_union {
        Role::Alternative
    } else {
        Role::Value
    };
    let path = if role == Role::Bits {
        field.path.trim_end_matches("__x").trim_end_matches('.')
    } else {
        &field.path
    };
    let stored = number(field.family, field.lane_bytes).filter(|_| field.bits.is_none());
    Ok(Leaf { path: path.into(), stored, offsets, lanes, role })
}

impl Leaf {
    /// The move into the number at `to` in this member.
    fn taking(&self, stored: Stored, from: usize, to: usize) -> Result<Move<'_>> {
        let path = &self.path;
        let own = self.stored.ok_or_else(|| {
            Error::file(format!("`{path}` is a pointer or a bit field; leave it out, {AS_BYTES}"))
        })?;
        if self.role != Role::Bits {
            return Ok(Move { path, from, to, stored, own });
        }
        if stored.bytes != own.bytes {
            return Err(Error::file(format!(
                "`{path}` takes the bits of a number of {} bytes, not {stored}",
                own.bytes
            )));
        }
        Ok(Move { path, from, to, stored: stored.as_bits(), own: stored.as_bits().in_little_endian() })
    }

    fn is_inside(&self, outer: &Self) -> bool {
        self.path.strip_prefix(&outer.path).is_some_and(|rest| rest.starts_with('.'))
    }
}

/// Each of the members' numbers with its offset, in the order of memory. Of a union, the first member counts.
fn in_order<'a>(members: impl Iterator<Item = &'a Leaf>) -> Result<Vec<(usize, &'a Leaf)>> {
    let mut numbers = Vec::new();
    for member in members {
        member.offsets.iter().try_for_each(|&offset| memory::push(&mut numbers, (offset, member)))?;
    }
    numbers.sort_by_key(|it| it.0);
    let mut end = 0;
    numbers.retain(|&(offset, member)| {
        let is_clear = offset >= end || member.stored.is_none();
        if is_clear {
            end = offset + member.stored.map_or(0, |it| it.bytes);
        }
        is_clear
    });
    Ok(numbers)
}

/// A row of `item` bytes has a number for each of the struct's, or is the struct itself with its padding.
fn from_row<'a>(stored: Stored, item: usize, members: &'a [Leaf], element: &Type) -> Result<Vec<Move<'a>>> {
    let numbers = in_order(members.iter())?;
    let given = item / stored.bytes;
    if given == numbers.len() {
        let sources = (0..).step_by(stored.bytes);
        return numbers
            .iter()
            .zip(sources)
            .map(|(&(to, member), from)| member.taking(stored, from, to))
            .collect();
    }
    let is_all_alike = members.iter().all(|it| it.stored == Some(stored.in_little_endian()));
    if item == element.bytes as usize && is_all_alike {
        return numbers.iter().map(|&(to, member)| member.taking(stored, to, to)).collect();
    }
    Err(Error::file(format!(
        "it has rows of {given} {stored}, and {element} has {} numbers; give one for each, {AS_BYTES}",
        numbers.len()
    )))
}

/// Takes the columns that it uses out of `columns`.
fn from_records<'a>(columns: &mut Vec<Leaf>, members: &'a [Leaf], element: &Type) -> Result<Vec<Move<'a>>> {
    let fill = |column: &Leaf, numbers: &[(usize, &'a Leaf)]| -> Result<Vec<Move<'a>>> {
        let path = &column.path;
        let is_string = column.role == Role::Characters
            && numbers.iter().all(|(_, member)| member.stored.is_some_and(|it| it.bytes == 1));
        let stored = column
            .stored
            .or(is_string.then_some(Stored::BYTE))
            .ok_or_else(|| Error::file(format!("its field `{path}` does not hold numbers")))?;
        let [given, wanted] = [column.offsets.len(), numbers.len()];
        if given != wanted {
            return Err(Error::file(format!(
                "its field `{path}` has {given} numbers, and that of {element} has {wanted}"
            )));
        }
        column
            .offsets
            .iter()
            .zip(numbers)
            .map(|(&from, &(to, member))| {
                let taken = member.taking(stored, from, to)?;
                Ok(if is_string { Move { own: stored, ..taken } } else { taken })
            })
            .collect()
    };
    let names = Vec::from_iter(columns.iter().map(|it| it.path.clone())).join(", ");
    let mut moves = Vec::new();
    let mut unused = Vec::new();
    for column in columns.drain(..) {
        // A column is a member, or a struct's members in order, or one component of a vector.
        let is_filled = |it: &&Leaf| (it.path == column.path || it.is_inside(&column)) && it.stored.is_some();
        let mut numbers = in_order(members.iter().filter(is_filled))?;
        let (vector, lane) = column.path.rsplit_once('.').unwrap_or(("", &column.path));
        let lane = ["x", "y", "z", "w"].iter().position(|it| *it == lane).filter(|_| numbers.is_empty());
        let vector = members.iter().find(|it| it.path == vector && it.lanes > 1);
        if let Some((member, lane)) = vector.zip(lane).filter(|(member, lane)| *lane < member.lanes) {
            numbers.extend(member.offsets.iter().skip(lane).step_by(member.lanes).map(|&to| (to, member)));
        }
        if numbers.is_empty() {
            unused.push(column);
        } else {
            moves.extend(fill(&column, &numbers)?);
        }
    }
    // NumPy calls fields that were given no names f0, f1 and so on. Those go in order.
    let is_nameless = unused.iter().enumerate().all(|(index, it)| it.path == format!("f{index}"));
    let all = in_order(members.iter())?;
    if moves.is_empty() && is_nameless && all.len() == unused.iter().map(|it| it.offsets.len()).sum::<usize>()
    {
        for column in unused.drain(..) {
            moves.extend(fill(&column, &all[moves.len()..][..column.offsets.len()])?);
        }
    }
    *columns = unused;
    check_filled(&moves, members, element.bytes as usize).map_err(|error| {
        error.reworded(|cause| {
            format!("{cause} of {element}; its fields are {names}. Name them as the struct does, {AS_BYTES}")
        })
    })?;
    Ok(moves)
}

/// Every member must get a value, and none two. The fields do not say which of them make up one member of a
/// union, so all of a union's bytes must get one.
fn check_filled(moves: &[Move], members: &[Leaf], size: usize) -> Result<()> {
    let mut is_filled = memory::filled(false, size)?;
    for Move { path, to, own, .. } in moves {
        if is_filled[*to..][..own.bytes].contains(&true) {
            return Err(Error::file(format!("it has two fields for the bytes of `{path}`")));
        }
        is_filled[*to..][..own.bytes].fill(true);
    }
    let is_missing = |member: &&Leaf| match member.role {
        Role::Optional => false,
        Role::Alternative => {
            let bytes = member.stored.map_or(1, |it| it.bytes);
            member.offsets.iter().any(|&offset| is_filled[offset..][..bytes].contains(&false))
        }
        Role::Value | Role::Bits | Role::Characters => {
            member.stored.is_none() || member.offsets.iter().any(|&it| !is_filled[it])
        }
    };
    match members.iter().find(is_missing) {
        Some(Leaf { path, stored: None, .. }) => {
            Err(Error::file(format!("it cannot fill the bit field `{path}`")))
        }
        Some(Leaf { path, role: Role::Alternative, .. }) => {
            Err(Error::file(format!("it does not fill all the bytes of `{path}` in a union")))
        }
        Some(Leaf { path, .. }) => Err(Error::file(format!("it has no field for `{path}`"))),
        None => Ok(()),
    }
}
