//! What a SPIR-V module's ids stand for: its types, its constants and its variables.

use std::{
    collections::{HashMap, HashSet},
    fmt::Write,
};

use rspirv::{
    dr::{Instruction, Module, Operand},
    spirv::{BuiltIn, Decoration, Op, StorageClass},
};

use crate::{
    operations,
    types::{Length, Type, TypeNames},
};

/// How a buffer is read and written.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Plain,
    /// Nothing writes it during the dispatch.
    ReadOnly,
    /// Other workgroups' writes must be seen.
    Coherent,
}

/// A C++ expression.
#[derive(Clone)]
pub struct Value {
    pub text: String,
    pub kind: Type,
}

impl Value {
    /// One component of a vector. A scalar stands for all of them.
    pub fn lane(&self, index: usize) -> String {
        format!("{}{}", self.text, self.kind.selector(index))
    }
}

#[derive(Default)]
pub struct Symbols {
    pub names: TypeNames,
    pub types: HashMap<u32, Type>,
    pub values: HashMap<u32, Value>,
    /// The integer constants.
    pub integers: HashMap<u32, u32>,
    /// By the id of a pointer type for buffers: that of the type which it points at.
    pub pointees: HashMap<u32, u32>,
    /// The types of other pointers.
    pub references: HashSet<u32>,
    /// By the id of a buffer's block.
    pub accesses: HashMap<u32, Access>,
    /// The results that must not be fused with another operation.
    pub precise: HashSet<u32>,
    pub function_names: HashMap<u32, String>,
    /// The definitions of the specialisation constants, and of what is worked out from them.
    pub constants: String,
    /// Those of the workgroup's variables.
    pub shared: String,
    /// Those of the thread's.
    pub members: String,
    /// Whether a specialisation constant gives the workgroup's width.
    pub has_specialised_width: bool,
    specialisation_ids: HashMap<u32, u32>,
    built_ins: HashMap<u32, BuiltIn>,
}

pub fn id(operand: &Operand) -> u32 {
    operand.id_ref_any().expect("it is an id")
}

impl Symbols {
    pub fn of(module: &Module) -> Self {
        let mut symbols = Self::default();
        for name in module.debug_names.iter().filter(|it| it.class.opcode == Op::Name) {
            if let Some((function, _)) = name.operands[1].unwrap_literal_string().split_once('(') {
                symbols.function_names.insert(id(&name.operands[0]), function.into());
            }
        }
        module.annotations.iter().for_each(|it| symbols.decorate(it));
        module.types_global_values.iter().for_each(|it| symbols.declare(it));
        symbols
    }

    pub fn value(&self, operand: &Operand) -> &Value {
        &self.values[&id(operand)]
    }

    fn decorate(&mut self, instruction: &Instruction) {
        use Operand::Decoration as Is;
        let target = id(&instruction.operands[0]);
        match instruction.operands[1..] {
            [Is(Decoration::NoContraction)] => _ = self.precise.insert(target),
            [Is(Decoration::SpecId), Operand::LiteralBit32(number)] => {
                self.specialisation_ids.insert(target, number);
            }
            [Is(Decoration::BuiltIn), Operand::BuiltIn(which)] => _ = self.built_ins.insert(target, which),
            [_, Is(Decoration::NonWritable)] => _ = self.accesses.insert(target, Access::ReadOnly),
            [_, Is(Decoration::Coherent)] => _ = self.accesses.insert(target, Access::Coherent),
            _ => {}
        }
    }

    fn declare(&mut self, instruction: &Instruction) {
        match (instruction.result_id, instruction.result_type) {
            (Some(result), Some(kind)) => {
                let kind = self.types[&kind].clone();
                let text = self.declare_value(instruction, result, &kind);
                self.values.insert(result, Value { text, kind });
            }
            (Some(result), None) => {
                let kind = self.declare_type(instruction, result);
                self.types.insert(result, kind);
            }
            // A pointer type that is defined later.
            (None, _) => _ = self.types.insert(id(&instruction.operands[0]), Type::Address),
        }
    }

    fn declare_type(&mut self, instruction: &Instruction, result: u32) -> Type {
        let operands = &instruction.operands;
        let type_of = |operand| self.types[&id(operand)].clone();
        let array = |length| Type::Array(type_of(&operands[0]).into(), length);
        match instruction.class.opcode {
            Op::TypeVoid | Op::TypeFunction => Type::Void,
            Op::TypeBool => Type::Bool,
            Op::TypeInt if operands[0].unwrap_literal_bit32() == 64 => Type::Long,
            Op::TypeInt => Type::Word,
            Op::TypeFloat => Type::Float,
            Op::TypeVector | Op::TypeMatrix => {
                array(Length::Fixed(operands[1].unwrap_literal_bit32() as usize))
            }
            Op::TypeArray => array(match self.integers.get(&id(&operands[1])) {
                Some(&length) => Length::Fixed(length as usize),
                None => Length::Specialised(self.value(&operands[1]).text.clone()),
            }),
            Op::TypeRuntimeArray => array(Length::Open),
            Op::TypeStruct => Type::Struct(operands.iter().map(type_of).collect()),
            Op::TypePointer if operands[0].unwrap_storage_class() == StorageClass::PhysicalStorageBuffer => {
                self.pointees.insert(result, id(&operands[1]));
                Type::Address
            }
            Op::TypePointer => {
                self.references.insert(result);
                type_of(&operands[1])
            }
            other => panic!("there is no C++ for Op{other:?}"),
        }
    }

    fn declare_value(&mut self, instruction: &Instruction, result: u32, kind: &Type) -> String {
        let operands = &instruction.operands;
        let type_name = self.names.of(kind);
        match (instruction.class.opcode, &operands[..]) {
            (Op::ConstantTrue, _) => "true".into(),
            (Op::ConstantFalse, _) => "false".into(),
            (Op::ConstantNull | Op::Undef, _) => format!("{type_name}{{}}"),
            (Op::Constant, &[Operand::LiteralBit64(bits)]) => format!("{bits}ull"),
            (Op::Constant, &[Operand::LiteralBit32(bits)]) if *kind == Type::Float => {
                let number = f32::from_bits(bits);
                if number.is_finite() { format!("({number:e}f)") } else { format!("as_float({bits}u)") }
            }
            (Op::Constant, &[Operand::LiteralBit32(bits)]) => {
                self.integers.insert(result, bits);
                format!("{bits}u")
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                self.has_specialised_width |= self.built_ins.get(&result) == Some(&BuiltIn::WorkgroupSize)
                    && instruction.class.opcode == Op::SpecConstantComposite;
                let parts: Vec<_> = operands.iter().map(|it| self.value(it).text.clone()).collect();
                operations::composite(&type_name, kind, &parts)
            }
            (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, _) => {
                let number = self.specialisation_ids[&result];
                self.define_constant(result, &type_name, &format!("{type_name}(CONSTANT_{number})"))
            }
            (Op::SpecConstantOp, [Operand::LiteralSpecConstantOpInteger(opcode), rest @ ..]) => {
                let text = operations::expression(self, *opcode, rest, kind, false);
                if kind.is_array() { text } else { self.define_constant(result, &type_name, &text) }
            }
            (Op::Variable, _) => self.declare_variable(instruction, result, &type_name),
            (other, _) => panic!("there is no C++ for Op{other:?}"),
        }
    }

    fn define_constant(&mut self, result: u32, type_name: &str, text: &str) -> String {
        let _ = writeln!(self.constants, "constexpr {type_name} c{result}={text};");
        format!("c{result}")
    }

    fn declare_variable(&mut self, instruction: &Instruction, result: u32, type_name: &str) -> String {
        let _ = match instruction.operands[0].unwrap_storage_class() {
            StorageClass::Input => return format!("built_in_{:?}()", self.built_ins[&result]),
            StorageClass::PushConstant => {
                // It comes first, so that it alone need be given.
                self.members.insert_str(0, &format!("typedef {type_name} Push;const Push& push;\n"));
                return "push".into();
            }
            StorageClass::Workgroup => writeln!(self.shared, "alignas(16) __shared__ {type_name} g{result};"),
            StorageClass::Private => writeln!(self.members, "{type_name} g{result}={{}};"),
            other => panic!("there is no C++ for a variable in {other:?}"),
        };
        format!("g{result}")
    }
}
