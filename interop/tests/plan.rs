//! A plan's edges and checks, with no device.

use cugraft_interop::{Argument, Plan, Sharing, Step};
use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};

/// A step's buffers, each with whether it is written, and whether the step is exclusive.
type Accesses = (Vec<(usize, bool)>, bool);

fn step() -> Step {
    Step::new("step", 0, [1; 3], [1; 3])
}

fn plan_of(steps: &[Accesses]) -> Plan {
    let mut plan = Plan::new();
    let buffers: Vec<_> = (0..6).map(|_| plan.add_buffer("buffer", 4, Sharing::Private)).collect();
    for (accesses, exclusive) in steps {
        let argument = |&(index, writes): &(usize, bool)| {
            if writes { Argument::Write(buffers[index]) } else { Argument::Read(buffers[index]) }
        };
        let launch =
            |accesses: &[_]| step().with_arguments(accesses.iter().map(argument)).exclusive(*exclusive);
        // Where a step first reads, a branch or loop makes the same accesses: that read, and its bodies'.
        plan.add_step(match accesses[..] {
            [(flag, false), a] => Step::if_else("branch", buffers[flag], vec![], vec![launch(&[a])]),
            [(flag, false), a, b] => {
                let inner =
                    Step::switch("cases", buffers[flag], vec![vec![launch(&[a])], vec![launch(&[b])]]);
                Step::while_loop("loop", buffers[flag], 3, vec![inner])
            }
            _ => launch(accesses),
        });
    }
    plan
}

fn conflict(a: &Accesses, b: &Accesses) -> bool {
    a.1 || b.1 || a.0.iter().any(|x| b.0.iter().any(|y| x.0 == y.0 && (x.1 || y.1)))
}

/// A bit for each step.
type Bits = [u128; 3];

fn union(a: Bits, b: Bits) -> Bits {
    std::array::from_fn(|word| a[word] | b[word])
}

/// For each step, a bit for every earlier step that it follows through `edge`s.
fn closure(steps: usize, edge: impl Fn(usize, usize) -> bool) -> Vec<Bits> {
    let mut before = Vec::new();
    for later in 0..steps {
        let mut all = Bits::default();
        for earlier in (0..later).filter(|&earlier| edge(earlier, later)) {
            all = union(all, before[earlier]);
            all[earlier / 128] |= 1 << (earlier % 128);
        }
        before.push(all);
    }
    before
}

proptest! {
    #![proptest_config(Config {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn edges_order_exactly_the_steps_that_conflict(
        steps in vec((vec((0..6usize, prop::bool::weighted(0.3)), 0..4), prop::bool::weighted(0.03)), 0..384),
    ) {
        let edges = Step::dependencies(plan_of(&steps).steps());
        let order = closure(steps.len(), |earlier, later| edges[later].contains(&earlier));
        let conflicts = closure(steps.len(), |earlier, later| conflict(&steps[earlier], &steps[later]));
        prop_assert_eq!(&order, &conflicts);
        for direct in &edges {
            let implied = direct.iter().fold(Bits::default(), |all, &step| union(all, order[step]));
            let is_needed = |&step: &usize| implied[step / 128] >> (step % 128) & 1 == 0;
            prop_assert!(direct.iter().all(is_needed), "an edge in {direct:?} is implied by another");
        }
    }
}

#[test]
fn checking_names_the_mistake() {
    let foreign = Plan::new().add_buffer("elsewhere", 4, Sharing::Private);
    for (step, cause) in [
        (Step::new("big", 0, [1; 3], [32, 32, 2]), "step `big` has blocks of 32×32×2 threads"),
        (Step::new("tall", 0, [1, 65_536, 1], [1; 3]), "step `tall` has a grid of 1×65536×1 blocks"),
        (Step::new("lost", 1, [1; 3], [1; 3]), "step `lost` names kernel 1, but there are 1"),
        (step().with_arguments([Argument::Read(foreign)]), "step `step` uses a buffer of another plan"),
    ] {
        let mut plan = Plan::new();
        plan.add_step(step);
        assert_eq!(plan.check(1).unwrap_err().to_string(), cause);
    }
}

#[test]
fn checking_looks_inside_branches_and_loops() {
    let mut plan = Plan::new();
    let flag = plan.add_buffer("flag", 4, Sharing::Private);
    let byte = plan.add_buffer("byte", 1, Sharing::Private);
    let nested = |depth| (0..depth).fold(step(), |inner, _| Step::if_then("branch", flag, vec![inner]));
    let complaint = |step| {
        let mut plan = plan.clone();
        plan.add_setup_step(Step::while_loop("loop", flag, 1, vec![step]));
        plan.check(1).err().map(|error| error.to_string())
    };
    assert_eq!(complaint(nested(15)), None);
    for (step, cause) in [
        (nested(16), "step `step` is inside over 16 others"),
        (Step::new("lost", 1, [1; 3], [1; 3]), "step `lost` names kernel 1, but there are 1"),
        (Step::switch("cases", flag, vec![]), "step `cases` has no cases"),
        (Step::if_then("short", byte, vec![]), "step `short` decides by `byte`, which has under 4 bytes"),
        (Step::if_then("long", flag, vec![step(); Plan::MOST_STEPS]), "the plan has over 20000 steps"),
    ] {
        assert_eq!(complaint(step).as_deref(), Some(cause));
    }
}
