//! What the driver forbids, checked first so that the error can name the node and the rule.

use super::{Kind, NodeOutline, Outline};
use crate::{Error, Result};

/// Where a graph runs, which decides what it may contain.
#[derive(Clone, Copy, Default)]
pub(super) struct Setting<'a> {
    /// The nearest child node and conditional node that it is inside.
    child: Option<&'a str>,
    conditional: Option<&'a str>,
    is_device_graph: bool,
    /// The context that all its nodes must be in.
    only_context: Option<usize>,
}

impl<'a> Setting<'a> {
    pub(super) fn device_graph(context: usize) -> Self {
        Self { is_device_graph: true, only_context: Some(context), ..Self::default() }
    }

    pub(super) fn child(name: &'a str) -> Self {
        Self { child: Some(name), ..Self::default() }
    }
}

/// `context` is the one that the graph is instantiated in, and `driver` the driver's CUDA version.
pub(super) fn check(graph: &Outline, setting: Setting, context: usize, driver: (u32, u32)) -> Result<()> {
    check_nodes(graph, setting, context, driver)?;
    let does_work = |node: &NodeOutline| matches!(node.kind, Kind::Kernel | Kind::Copy | Kind::Fill);
    if setting.is_device_graph && find(&graph.nodes, &does_work).is_none() {
        return Err(Error::invalid("a device-launch graph needs at least one kernel, copy or fill"));
    }
    Ok(())
}

fn check_nodes(graph: &Outline, setting: Setting, context: usize, driver: (u32, u32)) -> Result<()> {
    // For each node, a kernel at or before it that launches graphs.
    let mut launchers: Vec<Option<&str>> = Vec::new();
    for node in &graph.nodes {
        check_version(&node.name, node.kind, driver)?;
        check_place(node, setting)?;
        let earlier = node.after.iter().find_map(|&index| launchers.get(index).copied().flatten());
        let itself = std::slice::from_ref(node);
        if let Some((launcher, signal)) = earlier.zip(find(itself, &|it| it.kind == Kind::SemaphoreSignal)) {
            return Err(Error::invalid(format!(
                "node `{signal}` follows `{launcher}`, which launches graphs: it could signal before they end"
            ))
            .with_help("launch the signal on the stream, after the graph"));
        }
        launchers.push(earlier.or(find(itself, &|it| it.launches_graphs)));
        let inner = match node.kind {
            Kind::Child => Setting { child: Some(&node.name), ..setting },
            _ => Setting {
                conditional: Some(&node.name),
                only_context: Some(node.contexts.first().copied().unwrap_or(context)),
                ..setting
            },
        };
        node.bodies.iter().try_for_each(|body| check_nodes(body, inner, context, driver))?;
    }
    Ok(())
}

/// The name of a node, at any depth, that is `wanted`.
fn find<'a>(nodes: &'a [NodeOutline], wanted: &dyn Fn(&NodeOutline) -> bool) -> Option<&'a str> {
    nodes.iter().find_map(|node| {
        if wanted(node) {
            Some(node.name.as_str())
        } else {
            node.bodies.iter().find_map(|body| find(&body.nodes, wanted))
        }
    })
}

/// Refuses a kind of node that a driver for this CUDA version lacks.
pub(in crate::cuda) fn check_version(name: &str, kind: Kind, driver: (u32, u32)) -> Result<()> {
    let (needed, release) = match kind {
        Kind::If | Kind::While => ((12, 3), 545),
        Kind::IfElse | Kind::Switch => ((12, 8), 570),
        _ => ((12, 0), 525),
    };
    if driver >= needed {
        return Ok(());
    }
    Err(Error::device(format!(
        "node `{name}` ({}) needs CUDA {}.{}, and the driver runs {}.{}",
        kind.name(),
        needed.0,
        needed.1,
        driver.0,
        driver.1
    ))
    .with_help(format!("install NVIDIA driver {release} or later")))
}

fn check_place(node: &NodeOutline, setting: Setting) -> Result<()> {
    let kind = node.kind;
    let refuse = |place: &str, rule: &str| {
        Err(Error::invalid(format!("node `{}` ({}) cannot be in {place}: {rule}", node.name, kind.name())))
    };
    let is_plain = matches!(kind, Kind::Kernel | Kind::Copy | Kind::Fill | Kind::Child);
    let place = match setting.conditional {
        _ if setting.is_device_graph && !is_plain => {
            return refuse("a device-launch graph", "one takes only kernels, copies, fills and child graphs");
        }
        _ if setting.is_device_graph => Some("a device-launch graph".into()),
        Some(name) => Some(format!("the body of `{name}`")),
        None => None,
    };
    if let Some(place) = place {
        if !(is_plain || kind == Kind::Empty || kind.is_conditional()) {
            return refuse(
                &place,
                "a body takes only kernels, copies, fills, empty nodes, children and conditionals",
            );
        }
        if node.copies_image {
            return refuse(&place, "a copy there cannot use an image");
        }
        if node.launches_graphs && !setting.is_device_graph {
            return refuse(&place, "a kernel there cannot launch a graph");
        }
        if node.contexts.iter().any(|&context| Some(context) != setting.only_context) {
            return refuse(&place, "everything there must be in one context");
        }
    }
    match setting.child.filter(|_| kind.is_conditional() || matches!(kind, Kind::Allocate | Kind::Free)) {
        Some(name) => {
            refuse(&format!("child graph `{name}`"), "a child takes no conditional, allocation or free")
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Kind::*;

    const NEWEST: (u32, u32) = (13, 0);
    const ALL: [Kind; 16] = [
        Kernel,
        Copy,
        Fill,
        Host,
        Child,
        Empty,
        EventRecord,
        EventWait,
        SemaphoreWait,
        SemaphoreSignal,
        Allocate,
        Free,
        If,
        IfElse,
        While,
        Switch,
    ];

    fn graph<const N: usize>(nodes: [NodeOutline; N]) -> Outline {
        Outline { nodes: nodes.into(), ..Outline::default() }
    }

    fn node(kind: Kind) -> NodeOutline {
        NodeOutline::new("inner", kind)
    }

    fn around(kind: Kind, inner: NodeOutline) -> NodeOutline {
        NodeOutline { bodies: vec![graph([inner])], ..NodeOutline::new("outer", kind) }
    }

    fn complaint<const N: usize>(nodes: [NodeOutline; N], setting: Setting) -> Option<String> {
        check(&graph(nodes), setting, 1, NEWEST).err().map(|error| error.to_string())
    }

    /// The lists are those of the CUDA driver's reference.
    #[test]
    fn each_place_takes_the_kinds_that_the_driver_does() {
        let taken = |complain: &dyn Fn(Kind) -> Option<String>| -> Vec<_> {
            let refused =
                |kind| complain(kind).inspect(|text| assert!(text.starts_with("node `inner`"), "{text}"));
            ALL.into_iter().filter(|&kind| refused(kind).is_none()).collect()
        };
        let top = Setting::default();
        assert_eq!(taken(&|kind| complaint([node(kind)], top)), ALL);
        assert_eq!(taken(&|kind| complaint([around(Child, node(kind))], top)), ALL[..10]);
        assert_eq!(
            taken(&|kind| complaint([around(While, node(kind))], top)),
            [Kernel, Copy, Fill, Child, Empty, If, IfElse, While, Switch]
        );
        assert_eq!(
            taken(&|kind| complaint([around(If, around(Child, node(kind)))], top)),
            [Kernel, Copy, Fill, Child, Empty]
        );
        assert_eq!(
            taken(&|kind| complaint([node(Fill), around(Child, node(kind))], Setting::device_graph(1))),
            [Kernel, Copy, Fill, Child]
        );
    }

    #[test]
    fn a_body_refuses_images_launchers_and_other_contexts() {
        for (inner, rule) in [
            (NodeOutline { copies_image: true, ..node(Copy) }, "cannot use an image"),
            (NodeOutline { launches_graphs: true, ..node(Kernel) }, "cannot launch a graph"),
            (NodeOutline { contexts: vec![1, 2], ..node(Copy) }, "in one context"),
        ] {
            assert_eq!(complaint([inner.clone()], Setting::default()), None);
            let text = complaint([around(Switch, inner)], Setting::default()).unwrap();
            assert!(text.contains("the body of `outer`") && text.ends_with(rule), "{text}");
        }
        assert!(complaint([node(Child)], Setting::device_graph(1)).unwrap().contains("at least one kernel"));
    }

    #[test]
    fn a_signal_may_not_follow_a_launcher() {
        let with_signal_after = |index| {
            let launcher = around(Child, NodeOutline { launches_graphs: true, ..node(Kernel) });
            let signal = NodeOutline { after: vec![index], ..NodeOutline::new("done", SemaphoreSignal) };
            complaint(
                [launcher, NodeOutline { after: vec![0], ..node(Copy) }, node(Fill), signal],
                Setting::default(),
            )
        };
        assert!(
            with_signal_after(1).unwrap().starts_with("node `done` follows `inner`, which launches graphs")
        );
        assert_eq!(with_signal_after(2), None);
    }

    #[test]
    fn an_old_driver_is_named_with_the_version_needed() {
        let on = |kind, driver| check(&graph([around(If, node(kind))]), Setting::default(), 1, driver);
        let text = |kind, driver| on(kind, driver).unwrap_err().to_string();
        assert_eq!(text(Kernel, (12, 2)), "node `outer` (if) needs CUDA 12.3, and the driver runs 12.2");
        assert_eq!(text(Switch, (12, 7)), "node `inner` (switch) needs CUDA 12.8, and the driver runs 12.7");
        assert!(on(While, (12, 3)).is_ok() && on(IfElse, (12, 7)).is_err() && on(IfElse, (12, 8)).is_ok());
    }
}
