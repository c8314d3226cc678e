//! A frame's steps as few enough nodes to look at: where a run of steps repeats, each of them is one node.

use cugraft_interop::Step;

/// The most steps in one turn of a repeat.
const MAX_TURN: usize = 128;

pub(super) struct Node {
    pub(super) name: String,
    /// A step's kind, or `semaphore`.
    pub(super) kind: &'static str,
    pub(super) launch: String,
    /// The steps that it stands for, as the ring's `step_times` numbers them.
    pub(super) steps: Vec<usize>,
    /// Earlier nodes.
    pub(super) after: Vec<usize>,
    /// How many of the nodes just after it are in its bodies.
    pub(super) inner: usize,
}

pub(super) fn fold(steps: &[Step], has_vulkan: bool) -> Vec<Node> {
    let [first, last] =
        if has_vulkan { ["wait for Vulkan", "signal Vulkan"] } else { ["start", "the drawing's kernels"] };
    let semaphore = |name: &str, after| Node {
        name: name.into(),
        kind: "semaphore",
        launch: String::new(),
        steps: Vec::new(),
        inner: 0,
        after,
    };
    let mut nodes = vec![semaphore(first, Vec::new())];
    let ends = add(&mut nodes, steps, &[0], 0);
    nodes.push(semaphore(last, ends));
    nodes
}

/// Counts the step and all the steps inside it.
fn size(step: &Step) -> usize {
    1 + step.bodies().iter().flatten().map(size).sum::<usize>()
}

/// The steps of one list that a node stands for.
#[derive(Clone, Default)]
struct Group {
    /// As [`Node::steps`].
    steps: Vec<usize>,
    /// The earlier groups that it follows, by their leaders' places in the list.
    follows: Vec<usize>,
}

/// Gathers each step with its repeats. Only the first of them, the leader, has a group that is not empty.
/// There is a copy of the list from each number in `firsts`.
fn group(steps: &[Step], firsts: &[usize]) -> Vec<Group> {
    let keys: Vec<_> = steps.iter().map(|step| (step.name(), size(step))).collect();
    let mut leaders: Vec<_> = (0..steps.len()).collect();
    find_repeats(&keys, &mut leaders);
    let mut groups = vec![Group::default(); steps.len()];
    let mut offset = 0;
    for ((step, after), &leader) in steps.iter().zip(Step::dependencies(steps)).zip(&leaders) {
        let earlier = after.into_iter().map(|earlier| leaders[earlier]).filter(|&earlier| earlier < leader);
        groups[leader].follows.extend(earlier);
        groups[leader].steps.extend(firsts.iter().map(|first| first + offset));
        offset += size(step);
    }
    groups
}

fn launch_in_words(step: &Step) -> String {
    if step.kind() != "kernel" {
        return String::new();
    }
    let [blocks, threads] = [step.grid(), step.block()].map(|[x, y, z]| format!("{x}×{y}×{z}"));
    format!("{blocks} blocks of {threads} threads")
}

/// Adds steps that follow node `start`, with `firsts` as for [`group`]. Returns the nodes at which they end.
fn add(nodes: &mut Vec<Node>, steps: &[Step], firsts: &[usize], start: usize) -> Vec<usize> {
    if steps.is_empty() {
        return vec![start];
    }
    let groups = group(steps, firsts);
    let mut ends = vec![Vec::new(); steps.len()];
    for (index, (step, group)) in steps.iter().zip(&groups).enumerate() {
        if group.steps.is_empty() {
            continue;
        }
        let mut after: Vec<_> = group.follows.iter().flat_map(|&earlier| ends[earlier].clone()).collect();
        after.sort_unstable();
        after.dedup();
        let own = nodes.len();
        nodes.push(Node {
            name: step.name().into(),
            kind: step.kind(),
            launch: launch_in_words(step),
            steps: group.steps.clone(),
            inner: 0,
            after: if after.is_empty() { vec![start] } else { after },
        });
        let mut body_offset = 1;
        for body in step.bodies() {
            let body_firsts: Vec<_> = group.steps.iter().map(|number| number + body_offset).collect();
            ends[index].extend(add(nodes, body, &body_firsts, own));
            body_offset += body.iter().map(size).sum::<usize>();
        }
        nodes[own].inner = nodes.len() - 1 - own;
        ends[index].extend(step.bodies().is_empty().then_some(own));
    }
    for &followed in groups.iter().flat_map(|group| &group.follows) {
        ends[followed].clear();
    }
    ends.concat()
}

/// Gives each key in a later turn of a repeat the leader of its twin in the first.
fn find_repeats<T: PartialEq>(keys: &[T], leaders: &mut [usize]) {
    let mut at = 0;
    while at < keys.len() {
        let covered = |turn: usize| {
            (turn + keys[at..].iter().zip(&keys[at + turn..]).take_while(|(a, b)| a == b).count()) / turn
                * turn
        };
        let turns = (1..=MAX_TURN.min((keys.len() - at) / 2)).rev().map(|turn| (turn, covered(turn)));
        let (turn, length) =
            turns.filter(|(turn, length)| length > turn).max_by_key(|(_, length)| *length).unwrap_or((1, 1));
        if turn > 1 {
            find_repeats(&keys[at..at + turn], &mut leaders[at..at + turn]);
        }
        (at + turn..at + length).for_each(|index| leaders[index] = leaders[index - turn]);
        at += length;
    }
}

#[cfg(test)]
mod tests {
    use cugraft_interop::{Argument, Plan, Sharing};

    use super::*;

    #[test]
    fn repeats_fold_and_every_step_is_in_one_node() {
        let mut plan = Plan::new();
        let [a, b] = ["a", "b"].map(|name| plan.add_buffer(name, 4, Sharing::Private));
        let step =
            |name, buffer| Step::new(name, 0, [1; 3], [1; 3]).with_arguments([Argument::Write(buffer)]);
        let looping = Step::while_loop("loop", a, 9, vec![step("inner", a), step("inner", a)]);
        let turn = [step("move", a), step("solve", a), step("solve", a), looping];
        let steps = [&[step("aside", b)][..], &turn, &turn, &turn].concat();
        let nodes = fold(&steps, true);
        let shown = Vec::from_iter(
            nodes.iter().map(|node| format!("{} ×{} after {:?}", node.name, node.steps.len(), node.after)),
        );
        let wanted = [
            "aside ×1 after [0]",
            "move ×3 after [0]",
            "solve ×6 after [2]",
            "loop ×3 after [3]",
            "inner ×6 after [4]",
            "signal Vulkan ×0 after [1, 5]",
        ];
        assert_eq!(shown[1..], wanted);
        let mut numbers = Vec::from_iter(nodes.iter().flat_map(|node| node.steps.clone()));
        numbers.sort_unstable();
        assert_eq!((numbers, &nodes[4].steps[..]), (Vec::from_iter(0..19), &[4, 10, 16][..]));
    }
}
