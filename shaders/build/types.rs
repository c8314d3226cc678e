//! SPIR-V's types, and their names in C++.
//!
//! Every 32-bit integer is unsigned there, since it is an instruction that says how its operands are signed.
//! Vectors, matrices and arrays are all `Array`, and types with the same members are one type.

use std::fmt::Write;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    Bool,
    Word,
    Long,
    Float,
    /// A pointer to a buffer. Any other pointer is a C++ reference, and has the type that it points at.
    Address,
    /// A vector, a matrix or an array.
    Array(Box<Type>, Length),
    Struct(Vec<Type>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Length {
    Fixed(usize),
    /// The name of a specialisation constant.
    Specialised(String),
    /// It ends a buffer.
    Open,
}

impl Type {
    /// Whether it has more elements than any vector or matrix.
    pub fn is_long_array(&self) -> bool {
        matches!(self, Self::Array(_, Length::Fixed(5..)))
    }

    /// Its size in a buffer, where nothing is padded.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Long | Self::Address => 8,
            Self::Array(element, _) => element.bytes() * self.len(),
            Self::Struct(members) => members.iter().map(Self::bytes).sum(),
            _ => 4,
        }
    }

    /// Its elements or members, and 1 for a scalar.
    pub fn len(&self) -> usize {
        match self {
            Self::Array(_, Length::Fixed(length)) => *length,
            Self::Array(..) => 0,
            Self::Struct(members) => members.len(),
            _ => 1,
        }
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::Array(..))
    }

    /// The type of an element or a member. A scalar is its own.
    pub fn part(&self, index: usize) -> &Self {
        match self {
            Self::Array(element, _) => element,
            Self::Struct(members) => &members[index],
            scalar => scalar,
        }
    }

    /// What follows a value's name to give that part.
    pub fn selector(&self, index: usize) -> String {
        match self {
            Self::Array(..) => format!(".e[{index}]"),
            Self::Struct(_) => format!(".m{index}"),
            _ => String::new(),
        }
    }

    /// The bytes before that part.
    pub fn offset(&self, index: usize) -> usize {
        (0..index).map(|earlier| self.part(earlier).bytes()).sum()
    }

    /// Each of its scalars, with its selectors and its offset.
    pub fn scalars(&self) -> Vec<(String, usize, &Self)> {
        if !matches!(self, Self::Array(..) | Self::Struct(_)) {
            return vec![(String::new(), 0, self)];
        }
        let of_part = |index| {
            let inner = self.part(index).scalars().into_iter();
            inner.map(move |(path, offset, kind)| {
                (self.selector(index) + &path, self.offset(index) + offset, kind)
            })
        };
        (0..self.len()).flat_map(of_part).collect()
    }
}

/// Names types, and defines each struct when it is first named.
#[derive(Default)]
pub struct TypeNames {
    structs: Vec<Vec<Type>>,
    pub definitions: String,
}

impl TypeNames {
    pub fn of(&mut self, kind: &Type) -> String {
        match kind {
            Type::Void => "void".into(),
            Type::Bool => "bool".into(),
            Type::Word => "Word".into(),
            Type::Long | Type::Address => "Long".into(),
            Type::Float => "float".into(),
            Type::Array(element, Length::Specialised(name)) => format!("Array<{},{name}>", self.of(element)),
            Type::Array(element, _) => format!("Array<{},{}>", self.of(element), kind.len()),
            Type::Struct(members) => format!("S{}", self.number_of(members)),
        }
    }

    fn number_of(&mut self, members: &[Type]) -> usize {
        if let Some(number) = self.structs.iter().position(|known| known == members) {
            return number;
        }
        let fields: String =
            members.iter().enumerate().map(|(i, it)| format!("{} m{i};", self.of(it))).collect();
        let number = self.structs.len();
        self.structs.push(members.to_vec());
        let _ = writeln!(self.definitions, "struct S{number}{{{fields}}};");
        number
    }
}
