//! Takes out of a shader the calls that its specialisation constants make unreachable.
//!
//! Mesa inlines every call before it folds any constant. So without this, each pipeline would take as long to make
//! as one with every feature, and some would take half a minute. The control flow stays as it is.

use std::collections::{HashMap, HashSet};

use spirv::{Decoration, Op};

const HEADER_WORDS: usize = 5;

/// What is known of a module, up to the instruction in hand.
#[derive(Default)]
struct Knowledge {
    /// The scalars whose values are known, with 0 and 1 for booleans.
    values: HashMap<u32, u32>,
    /// The branches that can be taken, by the block that each leads to.
    sources: HashMap<u32, Vec<u32>>,
    /// The blocks so far.
    blocks: HashSet<u32>,
    /// The block in hand, if it can be reached.
    block: Option<u32>,
    is_at_entry: bool,
    void: u32,
    pointers: HashSet<u32>,
}

/// `constants` are by their numbers. The result still needs them.
pub fn pruned(module: &[u32], constants: &[u32]) -> Vec<u32> {
    let (header, mut rest) = module.split_at(HEADER_WORDS);
    let mut result = header.to_vec();
    let mut known = Knowledge::default();
    while let Some(&first) = rest.first() {
        let instruction;
        (instruction, rest) = rest.split_at((first >> 16) as usize);
        match (Op::from_u32(first & 0xffff), &instruction[1..]) {
            // Mesa takes no undefined pointer.
            (Some(Op::FunctionCall), &[kind, id, ..])
                if known.block.is_none() && !known.pointers.contains(&kind) =>
            {
                if kind != known.void {
                    result.extend([3 << 16 | Op::Undef as u32, kind, id]);
                }
            }
            (opcode, operands) => {
                opcode.into_iter().for_each(|opcode| known.take_in(opcode, operands, constants));
                result.extend(instruction);
            }
        }
    }
    result
}

impl Knowledge {
    fn take_in(&mut self, opcode: Op, operands: &[u32], constants: &[u32]) {
        match (opcode, operands) {
            (Op::Decorate, &[id, decoration, number]) if decoration == Decoration::SpecId as u32 => {
                self.values.extend(constants.get(number as usize).map(|&value| (id, value)));
            }
            (Op::TypeVoid, &[id]) => self.void = id,
            (Op::TypePointer, &[id, ..]) => drop(self.pointers.insert(id)),
            (Op::Function, _) => self.is_at_entry = true,
            (Op::Label, &[id]) => {
                let is_reached = std::mem::take(&mut self.is_at_entry) || self.sources.contains_key(&id);
                self.block = is_reached.then_some(id);
                self.blocks.insert(id);
            }
            (Op::Branch, &[target]) => self.branch_to(target),
            (Op::BranchConditional, &[condition, if_true, if_false, ..]) => {
                let condition = self.values.get(&condition).map(|&value| value != 0);
                for (target, is_taken_if) in [(if_true, true), (if_false, false)] {
                    if condition.is_none_or(|condition| condition == is_taken_if) {
                        self.branch_to(target);
                    }
                }
            }
            (Op::Switch, [_, targets @ ..]) => {
                targets.iter().step_by(2).for_each(|&target| self.branch_to(target))
            }
            (Op::SpecConstantOp, &[_, id, opcode, ref arguments @ ..]) => {
                let value = Op::from_u32(opcode).and_then(|opcode| self.evaluate(opcode, arguments));
                self.values.extend(value.map(|value| (id, value)));
            }
            (_, &[_, id, ref arguments @ ..]) => {
                let value = self.evaluate(opcode, arguments);
                self.values.extend(value.map(|value| (id, value)));
            }
            _ => {}
        }
    }

    fn branch_to(&mut self, target: u32) {
        let Some(block) = self.block else { return };
        // The first block of a function is no branch's target.
        assert!(
            self.sources.contains_key(&target) || !self.blocks.contains(&target),
            "only a loop branches back"
        );
        self.sources.entry(target).or_default().push(block);
    }

    /// An instruction's value, if that is a scalar which is known.
    fn evaluate(&self, opcode: Op, arguments: &[u32]) -> Option<u32> {
        let value = |index: usize| self.values.get(arguments.get(index)?).copied();
        let either_is = |wanted: bool| (0..2).any(|index| value(index).is_some_and(|it| (it != 0) == wanted));
        Some(match opcode {
            Op::ConstantTrue => 1,
            Op::ConstantFalse => 0,
            Op::Constant if arguments.len() == 1 => arguments[0],
            Op::LogicalAnd if either_is(false) => 0,
            Op::LogicalOr if either_is(true) => 1,
            Op::LogicalAnd | Op::BitwiseAnd => value(0)? & value(1)?,
            Op::LogicalOr | Op::BitwiseOr => value(0)? | value(1)?,
            Op::LogicalNot => (value(0)? == 0).into(),
            Op::Not => !value(0)?,
            Op::IEqual => (value(0)? == value(1)?).into(),
            Op::INotEqual => (value(0)? != value(1)?).into(),
            Op::UGreaterThan => (value(0)? > value(1)?).into(),
            Op::Select => value(if value(0)? != 0 { 1 } else { 2 })?,
            Op::Phi => {
                let sources = self.sources.get(&self.block?)?;
                let is_possible =
                    |&&[_, from]: &&[u32; 2]| sources.contains(&from) || !self.blocks.contains(&from);
                let mut values =
                    arguments.as_chunks().0.iter().filter(is_possible).map(|[id, _]| self.values.get(id));
                let first = values.next()??;
                values.all(|other| other == Some(first)).then_some(*first)?
            }
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{COMPUTE_SHADERS, SHADE_COMPUTE, SPHERES, SpecializationConstants, TUBES};

    /// Whether the module has a call of the function with this name.
    fn calls(module: &[u32], name: &str) -> bool {
        let mut rest = &module[HEADER_WORDS..];
        let instructions =
            Vec::from_iter(std::iter::from_fn(|| rest.split_off(..(rest.first()? >> 16) as usize)));
        let with = |opcode| instructions.iter().filter(move |it| it[0] & 0xffff == opcode as u32);
        let is_named =
            |it: &&&[u32]| bytemuck::cast_slice(&it[2..]).starts_with(format!("{name}(").as_bytes());
        let function = with(Op::Name).find(is_named).expect("the shader has it")[1];
        with(Op::FunctionCall).any(|call| call[3] == function)
    }

    fn for_kinds(module: &[u32], kinds: u32) -> Vec<u32> {
        let constants = SpecializationConstants { kinds, ..Default::default() };
        pruned(module, bytemuck::cast_slice(&[constants]))
    }

    #[test]
    fn only_the_calls_for_a_pipelines_kinds_are_kept() {
        let names = ["sphere_fragment", "rod_fragment", "point_fragment"];
        let kept = |kinds| names.map(|name| calls(&for_kinds(SHADE_COMPUTE.spirv, kinds), name));
        assert_eq!(kept(SPHERES), [true, false, false]);
        assert_eq!(kept(SPHERES | TUBES), [true, true, false]);
    }

    #[test]
    fn a_second_pruning_finds_nothing_more() {
        for shader in COMPUTE_SHADERS {
            let once = for_kinds(shader.spirv, SPHERES);
            assert!(for_kinds(&once, SPHERES) == once, "{}", shader.name);
        }
    }
}
