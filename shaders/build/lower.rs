//! Turns a compute shader's SPIR-V into CUDA C++, so that one source serves Vulkan, CUDA and the CPU.
//!
//! The shader becomes a struct: its private variables are members, and its functions are methods. Blocks stay
//! labels, and each result is a variable. A pointer to a buffer is a 64-bit address, and any other pointer is
//! the text of what it points at. The compiler does all the optimising.

use std::{collections::HashMap, fmt::Write};

use rspirv::{
    dr::{Block, Function, Instruction, Module, Operand},
    spirv::{LoopControl, Op},
};

use crate::{
    operations,
    symbols::{Access, Symbols, Value, id},
    types::Type,
};

/// The shaders' functions that `cuda/prelude.h` has a faster form of, under the prefix `native_`.
const NATIVE_FUNCTIONS: [&str; 4] = ["bits_of_warp", "element", "read_once", "store_three_bytes"];

pub struct Lowered {
    /// It defines the struct `Shader`.
    pub source: String,
    /// The threads in a workgroup. A width of 0 is one that a specialisation constant gives.
    pub workgroup: [u32; 3],
}

pub fn lower(module: &Module) -> Lowered {
    let mut symbols = Symbols::of(module);
    let entry = id(&module.entry_points[0].operands[1]);
    let mut methods = String::new();
    for function in &module.functions {
        if native_name(&symbols, function.def_id().expect("it is defined")).is_none() {
            methods += &Method::new(&mut symbols, function).lower();
        }
    }
    let mut workgroup = [2, 3, 4].map(|axis| module.execution_modes[0].operands[axis].unwrap_literal_bit32());
    if symbols.has_specialised_width {
        workgroup[0] = 0;
    }
    let Symbols { names, constants, shared, members, .. } = symbols;
    let source = format!(
        "{constants}{}{shared}struct Shader{{\n{members}{methods}INLINE void run(){{f{entry}();}}\n}};\n",
        names.definitions
    );
    Lowered { source, workgroup }
}

fn native_name(symbols: &Symbols, function: u32) -> Option<String> {
    let name = symbols.function_names.get(&function)?;
    NATIVE_FUNCTIONS.contains(&name.as_str()).then(|| format!("native_{name}"))
}

/// What an address points at.
#[derive(Clone)]
struct Target {
    kind: Type,
    access: Access,
}

/// One function, as it is written out.
struct Method<'a> {
    symbols: &'a mut Symbols,
    function: &'a Function,
    /// C++ lets no `goto` pass an initialiser, so all variables come first.
    variables: String,
    body: String,
    /// By the id of an address.
    targets: HashMap<u32, Target>,
    /// The header and the merge block of each loop that the current block is in, outermost first.
    loops: Vec<(u32, u32)>,
    current_block: u32,
}

impl<'a> Method<'a> {
    fn new(symbols: &'a mut Symbols, function: &'a Function) -> Self {
        Self {
            symbols,
            function,
            variables: String::new(),
            body: String::new(),
            targets: HashMap::new(),
            loops: Vec::new(),
            current_block: 0,
        }
    }

    fn lower(mut self) -> String {
        let function = self.function;
        let parameters = Vec::from_iter(function.parameters.iter().map(|it| self.parameter(it))).join(",");
        // A phi can name a result that comes later.
        for instruction in function.blocks.iter().flat_map(|block| &block.instructions) {
            self.declare(instruction);
        }
        function.blocks.iter().for_each(|block| self.block(block));
        let definition = function.def.as_ref().expect("it is defined");
        let result = self.symbols.names.of(&self.type_of(definition));
        let name = definition.result_id.expect("a function has an id");
        format!("INLINE {result} f{name}({parameters}){{\n{}\n{}}}\n", self.variables, self.body)
    }

    fn type_of(&self, instruction: &Instruction) -> Type {
        self.symbols.types[&instruction.result_type.expect("it has a result")].clone()
    }

    /// Gives a result its variable's name, and returns that variable's declaration.
    fn name(&mut self, instruction: &Instruction, qualifier: &str) -> String {
        let result = instruction.result_id.expect("it has a result");
        let kind = self.type_of(instruction);
        let declaration = format!("{}{qualifier} v{result}", self.symbols.names.of(&kind));
        self.symbols.values.insert(result, Value { text: format!("v{result}"), kind });
        if let Some(block) = instruction.result_type.and_then(|kind| self.symbols.pointees.get(&kind)) {
            let access = self.symbols.accesses.get(block).copied().unwrap_or(Access::Plain);
            self.targets.insert(result, Target { kind: self.symbols.types[block].clone(), access });
        }
        declaration
    }

    fn is_reference(&self, instruction: &Instruction) -> bool {
        instruction.result_type.is_some_and(|kind| self.symbols.references.contains(&kind))
    }

    fn parameter(&mut self, parameter: &Instruction) -> String {
        self.name(parameter, if self.is_reference(parameter) { "&" } else { "" })
    }

    fn declare(&mut self, instruction: &Instruction) {
        let opcode = instruction.class.opcode;
        if instruction.result_type.is_none()
            || self.type_of(instruction) == Type::Void
            || opcode == Op::AccessChain
        {
            return;
        }
        let declaration = self.name(instruction, "");
        let _ = match opcode {
            // A long array lies in memory, where clearing it would take each thread longer than an idle pass.
            Op::Variable if self.type_of(instruction).is_long_array() => {
                write!(self.variables, "{declaration};")
            }
            // A shader may copy a variable that it has not set, which C++ does not allow.
            Op::Variable => write!(self.variables, "{declaration}={{}};"),
            Op::Phi => write!(self.variables, "{declaration};{declaration}_next;"),
            _ => write!(self.variables, "{declaration};"),
        };
    }

    fn line(&mut self, text: &str) {
        self.body += text;
        self.body.push('\n');
    }

    /// A loop is a `for`, since only that takes a hint about unrolling.
    fn block(&mut self, block: &Block) {
        let label = block.label_id().expect("a block has a label");
        self.current_block = label;
        if self.loops.pop_if(|(_, merge)| *merge == label).is_some() {
            self.line("}");
        }
        self.line(&format!("b{label}:;"));
        if let Some(merge) = block.instructions.iter().find(|it| it.class.opcode == Op::LoopMerge) {
            let control = merge.operands[2].unwrap_loop_control();
            if control.contains(LoopControl::DONT_UNROLL) {
                self.line("#pragma unroll 1");
            } else if control.contains(LoopControl::UNROLL) {
                self.line("#pragma unroll");
            }
            self.line("for(;;){");
            self.loops.push((label, id(&merge.operands[0])));
        }
        block.instructions.iter().for_each(|instruction| self.instruction(instruction));
    }

    /// Sets the phis of a block, and goes there.
    fn jump(&self, to: &Operand) -> String {
        let to = id(to);
        let block = self.function.blocks.iter().find(|block| block.label_id() == Some(to));
        let mut text = String::new();
        for phi in block.iter().flat_map(|block| &block.instructions).filter(|it| it.class.opcode == Op::Phi)
        {
            let source = phi.operands.chunks(2).find(|pair| id(&pair[1]) == self.current_block);
            let value = &self.symbols.value(&source.expect("each edge has a value")[0]).text;
            let _ = write!(text, "v{}_next={value};", phi.result_id.expect("it has a result"));
        }
        if self.loops.last().is_some_and(|&(header, _)| header == to) {
            text + "continue;"
        } else {
            format!("{text}goto b{to};")
        }
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let operands = &instruction.operands;
        let result = instruction.result_id.unwrap_or(0);
        let text = |index: usize| self.symbols.value(&operands[index]).text.clone();
        let statement = match instruction.class.opcode {
            Op::Variable if operands.len() > 1 => format!("v{result}={};", text(1)),
            Op::Variable | Op::Undef | Op::SelectionMerge | Op::LoopMerge | Op::Line | Op::NoLine => return,
            Op::AccessChain => return self.access_chain(instruction),
            Op::Load => self.load(result, operands),
            Op::Store => self.store(operands),
            Op::Phi => format!("v{result}=v{result}_next;"),
            Op::Branch => self.jump(&operands[0]),
            Op::BranchConditional => {
                format!("if({}){{{}}}else{{{}}}", text(0), self.jump(&operands[1]), self.jump(&operands[2]))
            }
            Op::Return => "return;".into(),
            Op::ReturnValue => format!("return {};", text(0)),
            Op::Unreachable => "__builtin_unreachable();".into(),
            Op::ControlBarrier => "__syncthreads();".into(),
            Op::FunctionCall => {
                let function = id(&operands[0]);
                let name = native_name(self.symbols, function).unwrap_or(format!("f{function}"));
                let call = format!("{name}({});", Vec::from_iter((1..operands.len()).map(text)).join(","));
                if self.type_of(instruction) == Type::Void { call } else { format!("v{result}={call}") }
            }
            Op::CompositeInsert => {
                let index = operands[2].unwrap_literal_bit32() as usize;
                assert_eq!(operands.len(), 3, "it inserts at one depth");
                let selector = self.type_of(instruction).selector(index);
                format!("v{result}={};v{result}{selector}={};", text(1), text(0))
            }
            Op::AtomicIAdd => self.atomic("atomicAdd", instruction),
            Op::AtomicUMax => self.atomic("atomicMax", instruction),
            Op::AtomicOr => self.atomic("atomicOr", instruction),
            Op::AtomicAnd => self.atomic("atomicAnd", instruction),
            Op::AtomicExchange => self.atomic("atomicExch", instruction),
            opcode => {
                let kind = self.type_of(instruction);
                let is_precise = self.symbols.precise.contains(&result);
                format!(
                    "v{result}={};",
                    operations::expression(self.symbols, opcode, operands, &kind, is_precise)
                )
            }
        };
        self.line(&statement);
    }

    fn access_chain(&mut self, instruction: &Instruction) {
        let result = instruction.result_id.expect("it has a result");
        let (base, indices) = instruction.operands.split_first().expect("it has a base");
        let Value { mut text, kind } = self.symbols.value(base).clone();
        let target = self.targets.get(&id(base)).cloned();
        let mut kind = target.as_ref().map_or(kind, |target| target.kind.clone());
        for index in indices {
            let known = self.symbols.integers.get(&id(index)).map(|&it| it as usize);
            let index = &self.symbols.value(index).text;
            text += &match (known, &target) {
                (Some(known), None) => kind.selector(known),
                (None, None) => format!(".e[{index}]"),
                (Some(known), Some(_)) => format!("+{}", kind.offset(known)),
                (None, Some(_)) => format!("+Long({index})*{}", kind.part(0).bytes()),
            };
            kind = kind.part(known.unwrap_or(0)).clone();
        }
        if let Some(Target { access, .. }) = target {
            self.targets.insert(result, Target { kind, access });
            kind = Type::Address;
        }
        self.symbols.values.insert(result, Value { text, kind });
    }

    /// The parts that a load or a store in a buffer moves, each with its address and its type's name. A vector
    /// of 8 or 16 bytes moves whole if it is aligned to those.
    fn parts(&mut self, address: &Operand, alignment: Option<&Operand>) -> Vec<(String, String, String)> {
        let kind = &self.targets[&id(address)].kind;
        let address = self.symbols.value(address).text.clone();
        let is_aligned =
            matches!(alignment, Some(&Operand::LiteralBit32(bytes)) if bytes as usize >= kind.bytes());
        let is_vector = kind.is_array() && matches!((kind.len(), kind.bytes()), (2, 8) | (4, 16));
        let parts = if is_aligned && is_vector { vec![(String::new(), 0, kind)] } else { kind.scalars() };
        let describe =
            |(path, offset, kind)| (path, format!("{address}+{offset}"), self.symbols.names.of(kind));
        parts.into_iter().map(describe).collect()
    }

    fn load(&mut self, result: u32, operands: &[Operand]) -> String {
        let Some(target) = self.targets.get(&id(&operands[0])) else {
            return format!("v{result}={};", self.symbols.value(&operands[0]).text);
        };
        let function = match target.access {
            Access::Plain => "load",
            Access::ReadOnly => "load_constant",
            Access::Coherent => "load_coherent",
        };
        let parts = self.parts(&operands[0], operands.get(2)).into_iter();
        parts.map(|(path, address, kind)| format!("v{result}{path}={function}<{kind}>({address});")).collect()
    }

    fn store(&mut self, operands: &[Operand]) -> String {
        let value = self.symbols.value(&operands[1]).text.clone();
        if !self.targets.contains_key(&id(&operands[0])) {
            return format!("{}={value};", self.symbols.value(&operands[0]).text);
        }
        let parts = self.parts(&operands[0], operands.get(3)).into_iter();
        parts.map(|(path, address, _)| format!("store({address},{value}{path});")).collect()
    }

    fn atomic(&mut self, function: &str, instruction: &Instruction) -> String {
        let [pointer, .., value] = &instruction.operands[..] else { panic!("an atomic has a value") };
        let kind = self.symbols.names.of(&self.type_of(instruction));
        let place = &self.symbols.value(pointer).text;
        let place = if self.targets.contains_key(&id(pointer)) {
            format!("at<{kind}>({place})")
        } else {
            format!("&{place}")
        };
        let result = instruction.result_id.expect("it has a result");
        format!("v{result}={function}({place},{});", self.symbols.value(value).text)
    }
}
