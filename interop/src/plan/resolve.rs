//! Steps in an engine's own terms, and what it means to run them one by one.

use super::{BufferId, Control, Step, edges};
use crate::{Result, progress::StatusBlock};

/// A step whose launches are `L`s, and whose deciding values are at `V`s.
pub(crate) struct Item<L, V> {
    /// The items beside it that it directly follows.
    pub(crate) after: Vec<usize>,
    pub(crate) action: Action<L, V>,
}

pub(crate) enum Action<L, V> {
    Launch(L),
    Decide {
        name: String,
        control: Control,
        value: V,
        bodies: Vec<Vec<Item<L, V>>>,
        /// A loop's alarm.
        alarm: Option<usize>,
    },
}

pub(crate) fn resolve<L, V>(
    steps: &[Step],
    launch: &impl Fn(&Step) -> Result<L>,
    value: &impl Fn(BufferId) -> Result<V>,
) -> Result<Vec<Item<L, V>>> {
    let item = |(step, after): (&Step, _)| {
        let action = match step.control {
            None => Action::Launch(launch(step)?),
            Some((control, buffer)) => Action::Decide {
                name: step.name.clone(),
                control,
                alarm: step.alarms().next(),
                value: value(buffer)?,
                bodies: step.bodies.iter().map(|body| resolve(body, launch, value)).collect::<Result<_>>()?,
            },
        };
        Ok(Item { after, action })
    };
    steps.iter().zip(edges::infer(steps)).map(item).collect()
}

/// Runs the items in order, as a frame in `slot`. `read` gives a value as the launches so far leave it.
pub(crate) fn run<L, V>(
    items: &[Item<L, V>],
    status_block: &StatusBlock,
    slot: usize,
    launch: &impl Fn(&L) -> Result<()>,
    read: &impl Fn(&V) -> Result<u32>,
) -> Result<()> {
    items.iter().try_for_each(|item| match &item.action {
        Action::Launch(it) => launch(it),
        Action::Decide { control, value, bodies, alarm, .. } => {
            let body = |index: usize| {
                bodies.get(index).map_or(Ok(()), |body| run(body, status_block, slot, launch, read))
            };
            match *control {
                Control::If => body(usize::from(read(value)? == 0)),
                Control::Switch => body(read(value)? as usize),
                Control::While { cap } => {
                    let mut turns = 0;
                    while read(value)? != 0 {
                        let is_stopped = turns > 0 && status_block.is_stopped();
                        if is_stopped || turns == cap {
                            let why = if is_stopped { StatusBlock::STOPPED } else { StatusBlock::RAISED };
                            alarm.iter().for_each(|&alarm| status_block.raise(slot, alarm, why));
                            break;
                        }
                        body(0)?;
                        turns += 1;
                    }
                    Ok(())
                }
            }
        }
    })
}
