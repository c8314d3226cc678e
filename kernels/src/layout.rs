//! The fields of structs, read from the debug information (DWARF) of a compiled file.

use std::{collections::HashMap, ops::Range, sync::Arc};

use gimli::{AttributeValue, EndianSlice, LittleEndian, Operation, UnitOffset, UnitRef};

use crate::{Error, Family, image::Image};

/// The generated struct that has a `cugraft::Described` for each list of types.
pub(crate) const ROOT: &str = "cugraft_layouts";

/// Structs that nest in pairs double their fields at each level.
const MAX_FIELDS: usize = 1 << 20;

/// A number, a CUDA vector or a pointer in a struct, or an array of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// The members that lead to it, joined by dots, as in `motion.velocity`. A base class and an anonymous
    /// union add no name. The pointer to a class's virtual functions is `__vptr`.
    pub path: String,
    /// Its distance from the start of the struct, in bytes.
    pub offset: u64,
    /// What its components are. A pointer is [`Family::Other`].
    pub family: Family,
    /// The size of one component.
    pub lane_bytes: u32,
    /// Its components: 3 for `float3`, and 1 for a scalar.
    pub lanes: u32,
    /// The arrays that it is in, outermost first: those of the structs around it, and then its own.
    pub axes: Vec<Axis>,
    /// Whether it is a pointer or a reference.
    pub is_pointer: bool,
    /// Whether it shares its bytes with the other members of a union.
    pub is_in_union: bool,
    /// A bit field's bits, counted from the lowest of the byte at `offset`.
    pub bits: Option<Range<u32>>,
}

/// One dimension of an array in a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Axis {
    /// Its elements.
    pub length: u64,
    /// The bytes from one element to the next.
    pub stride: u64,
}

type Bytes<'a> = EndianSlice<'a, LittleEndian>;
type Entry<'a> = gimli::DebuggingInformationEntry<Bytes<'a>>;

/// The fields of each type in a list. A type that is no struct has `None`.
pub(crate) type Layouts = Vec<Option<Arc<[Field]>>>;

/// The layouts of each member of [`ROOT`].
pub(crate) fn read(image: &Image) -> Result<Vec<Layouts>, Error> {
    let sections = gimli::DwarfSections::load(|id| Ok::<_, Error>(image.relocated_section(id.name())))?;
    let dwarf = sections.borrow(|section| Bytes::new(section, LittleEndian));
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        let types = Types(unit.unit_ref(&dwarf));
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            if entry.tag() == gimli::DW_TAG_structure_type && types.name(entry) == ROOT {
                let mut known = HashMap::new();
                return types.members(entry)?.iter().map(|list| types.layouts(list, &mut known)).collect();
            }
        }
    }
    Err(unreadable("the compiler described no types"))
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::system("read the layout of the structs", cause.to_string())
}

impl From<gimli::Error> for Error {
    fn from(cause: gimli::Error) -> Self {
        unreadable(cause)
    }
}

struct Types<'a>(UnitRef<'a, Bytes<'a>>);

impl<'a> Types<'a> {
    /// `known` has the structs that have been read already.
    fn layouts(
        &self,
        list: &Entry<'a>,
        known: &mut HashMap<UnitOffset, Arc<[Field]>>,
    ) -> Result<Layouts, Error> {
        let mut layouts = Vec::new();
        let mut list = self.type_of(list)?;
        while let [first, rest] = &self.members(&list)?[..] {
            let kind = self.type_of(&self.type_of(first)?)?;
            if kind.tag() != gimli::DW_TAG_base_type && !known.contains_key(&kind.offset()) {
                known.insert(kind.offset(), self.fields(&kind)?.into());
            }
            layouts.push(known.get(&kind.offset()).cloned());
            list = self.type_of(rest)?;
        }
        Ok(layouts)
    }

    fn fields(&self, kind: &Entry<'a>) -> Result<Vec<Field>, Error> {
        let whole = Field {
            path: String::new(),
            offset: 0,
            family: Family::Other,
            lane_bytes: 0,
            lanes: 1,
            axes: Vec::new(),
            is_pointer: false,
            is_in_union: false,
            bits: None,
        };
        let mut fields = Vec::new();
        self.flatten(kind, whole, &mut fields)?;
        Ok(fields)
    }

    /// Adds the leaves of a value of type `kind`. `field` says where the value is.
    fn flatten(&self, kind: &Entry<'a>, mut field: Field, fields: &mut Vec<Field>) -> Result<(), Error> {
        match kind.tag() {
            gimli::DW_TAG_array_type if !kind.has_attr(gimli::DW_AT_GNU_vector) => {
                let (lengths, element) = (self.lengths(kind)?, self.type_of(kind)?);
                let element_bytes = self.size(&element)?;
                for (axis, &length) in lengths.iter().enumerate() {
                    let stride = element_bytes * lengths[axis + 1..].iter().product::<u64>();
                    field.axes.push(Axis { length, stride });
                }
                return self.flatten(&element, field, fields);
            }
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
                if kind.has_attr(gimli::DW_AT_declaration) {
                    return Err(unreadable(format!("the compiler did not describe `{}`", self.name(kind))));
                }
                let members = self.members(kind)?;
                if self.is_vector(kind, &members) {
                    field.lanes = members.len() as u32;
                    return self.flatten(&self.type_of(&members[0])?, field, fields);
                }
                field.is_in_union |= kind.tag() == gimli::DW_TAG_union_type;
                return members.iter().try_for_each(|member| self.add_member(member, field.clone(), fields));
            }
            gimli::DW_TAG_base_type => field.family = family(kind),
            // NVRTC does not say what an enum is stored as.
            gimli::DW_TAG_enumeration_type => field.family = Family::Signed,
            _ => field.is_pointer = is_pointer(kind),
        }
        if fields.len() == MAX_FIELDS {
            return Err(unreadable(format!("one has over {MAX_FIELDS} fields")));
        }
        field.lane_bytes = self.size(kind)? as u32;
        fields.push(field);
        Ok(())
    }

    fn add_member(&self, member: &Entry<'a>, mut field: Field, fields: &mut Vec<Field>) -> Result<(), Error> {
        // A virtual base has no fixed place. The struct has a `__vptr`, which tells where it is.
        let Some(mut offset) = self.offset(member) else { return Ok(()) };
        let kind = self.type_of(member)?;
        if let Some(width) = number(member, gimli::DW_AT_bit_size) {
            let first = match member.attr(gimli::DW_AT_bit_offset) {
                // Before version 4, DWARF counts from the highest bit of the storage unit.
                Some(from_top) => {
                    let from_top = from_top.udata_value().map(|it| it as i64).or(from_top.sdata_value());
                    let unit = number(member, gimli::DW_AT_byte_size).unwrap_or(self.size(&kind)?);
                    (8 * (offset + unit)).wrapping_add_signed(-from_top.unwrap_or(0)) - width
                }
                None => number(member, gimli::DW_AT_data_bit_offset).unwrap_or(8 * offset),
            };
            offset = first / 8;
            field.bits = Some((first % 8) as u32..(first % 8 + width) as u32);
        }
        field.offset += offset;
        let name = self.name(member);
        let name = match name.as_str() {
            // NVRTC describes a base class as a member.
            name if name.starts_with("__b_") || name.starts_with("__v_") => "",
            name if name.starts_with("_vptr.") || name.starts_with("_vptr$") => "__vptr",
            name => name,
        };
        if name.is_empty() && field.bits.is_some() {
            return Ok(());
        }
        if !field.path.is_empty() && !name.is_empty() {
            field.path.push('.');
        }
        field.path += name;
        self.flatten(&kind, field, fields)
    }

    /// The data members and base classes that take room in a value.
    fn members(&self, kind: &Entry<'a>) -> Result<Vec<Entry<'a>>, Error> {
        let mut members = self.children(kind)?;
        members.retain(|it| {
            matches!(it.tag(), gimli::DW_TAG_member | gimli::DW_TAG_inheritance)
                && !it.has_attr(gimli::DW_AT_declaration)
                && !self.name(it).starts_with("__nv_no_debug_dummy")
        });
        Ok(members)
    }

    fn is_vector(&self, kind: &Entry<'a>, members: &[Entry<'a>]) -> bool {
        let is_member = |(member, name): (&Entry<'a>, &str)| self.name(member) == name;
        crate::request::is_built_in_type(&self.name(kind))
            && (1..=4).contains(&members.len())
            && members.iter().zip(["x", "y", "z", "w"]).all(is_member)
    }

    fn offset(&self, member: &Entry<'a>) -> Option<u64> {
        let Some(location) = member.attr(gimli::DW_AT_data_member_location) else { return Some(0) };
        location.udata_value().or_else(|| {
            match location.exprloc_value()?.operations(self.0.encoding()).next().ok()?? {
                Operation::PlusConstant { value } => Some(value),
                _ => None,
            }
        })
    }

    fn size(&self, kind: &Entry<'a>) -> Result<u64, Error> {
        Ok(match number(kind, gimli::DW_AT_byte_size) {
            Some(bytes) => bytes,
            None if kind.tag() == gimli::DW_TAG_array_type => {
                self.size(&self.type_of(kind)?)? * self.lengths(kind)?.iter().product::<u64>()
            }
            // A pointer to a member function is an address and an offset.
            None if kind.tag() == gimli::DW_TAG_ptr_to_member_type
                && self.type_of(kind)?.tag() == gimli::DW_TAG_subroutine_type =>
            {
                16
            }
            None => 8,
        })
    }

    fn lengths(&self, array: &Entry<'a>) -> Result<Vec<u64>, Error> {
        let length = |range: &Entry| {
            let past_last = || Some(number(range, gimli::DW_AT_upper_bound)?.wrapping_add(1));
            number(range, gimli::DW_AT_count).or_else(past_last).unwrap_or(0)
        };
        Ok(self.children(array)?.iter().map(length).collect())
    }

    /// The type of a member, an element or a pointee, without its typedefs and qualifiers.
    fn type_of(&self, entry: &Entry<'a>) -> Result<Entry<'a>, Error> {
        let offset: Option<UnitOffset> = match entry.attr_value(gimli::DW_AT_type) {
            Some(AttributeValue::UnitRef(offset)) => Some(offset),
            Some(AttributeValue::DebugInfoRef(offset)) => offset.to_unit_offset(&self.0.header),
            // `void` has no entry.
            _ => return Ok(Entry::null()),
        };
        let kind = self.0.entry(offset.ok_or_else(|| unreadable("a type is in another unit"))?)?;
        match kind.tag() {
            gimli::DW_TAG_typedef
            | gimli::DW_TAG_const_type
            | gimli::DW_TAG_volatile_type
            | gimli::DW_TAG_restrict_type => self.type_of(&kind),
            _ => Ok(kind),
        }
    }

    fn children(&self, parent: &Entry<'a>) -> Result<Vec<Entry<'a>>, Error> {
        let mut tree = self.0.entries_tree(Some(parent.offset()))?;
        let mut nodes = tree.root()?.children();
        let mut children = Vec::new();
        while let Some(node) = nodes.next()? {
            children.push(node.entry().clone());
        }
        Ok(children)
    }

    fn name(&self, entry: &Entry<'a>) -> String {
        let name = entry.attr_value(gimli::DW_AT_name).and_then(|name| self.0.attr_string(name).ok());
        name.map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
    }
}

fn number(entry: &Entry, attribute: gimli::DwAt) -> Option<u64> {
    entry.attr(attribute)?.udata_value()
}

fn is_pointer(kind: &Entry) -> bool {
    matches!(
        kind.tag(),
        gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type
            | gimli::DW_TAG_ptr_to_member_type
    )
}

fn family(base_type: &Entry) -> Family {
    match base_type.attr_value(gimli::DW_AT_encoding) {
        Some(AttributeValue::Encoding(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char)) => Family::Signed,
        Some(AttributeValue::Encoding(gimli::DW_ATE_float)) => Family::Floating,
        Some(AttributeValue::Encoding(gimli::DW_ATE_boolean)) => Family::Boolean,
        Some(AttributeValue::Encoding(
            gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF,
        )) => Family::Unsigned,
        _ => Family::Other,
    }
}
