//! Graphs as plain data, with no device. Scratch memory stands in for buffers.

use cugraft_interop::cuda::{Graph, Kind, Work};
use serde_json::{Value, json};

fn edges(graph: &Graph) -> Vec<Vec<usize>> {
    graph.outline().nodes.into_iter().map(|node| node.after).collect()
}

#[test]
fn then_follows_every_end() {
    let mut graph = Graph::new();
    let top = graph.then(Work::empty()).unwrap();
    let sides = [graph.add(&[top, top], Work::empty()).unwrap(), graph.add(&[top], Work::empty()).unwrap()];
    assert_eq!(graph.ends(), sides);
    graph.then(Work::empty()).unwrap();
    assert_eq!(edges(&graph), [vec![], vec![0], vec![0], vec![1, 2]]);
}

#[test]
fn scratch_is_allocated_before_its_users_and_freed_after_them() {
    let mut graph = Graph::new();
    let [flag, words] = [1, 8].map(|len| graph.allocate::<u32>(&[], len).unwrap());
    graph.add(&[], Work::fill(&flag, 1)).unwrap();
    graph.add(&[], Work::if_then(&flag, |body| body.then(Work::fill(&words, 7)).map(drop)).unwrap()).unwrap();
    let late = Work::fill(&words, 0).named("late");
    graph.free(words).unwrap();
    graph.free(flag).unwrap();
    assert_eq!(edges(&graph), [vec![], vec![], vec![0], vec![0, 1], vec![1, 3], vec![0, 2, 3]]);
    assert_eq!(
        graph.then(late).unwrap_err().to_string(),
        "node `late` uses scratch memory after its free node"
    );
}

#[test]
fn a_mistake_names_its_node_and_adds_nothing() {
    let mut graph = Graph::new();
    let mut other = Graph::new();
    let [four, five] = [4, 5].map(|len| graph.allocate::<u64>(&[], len).unwrap());
    let flag = graph.allocate::<u32>(&[], 1).unwrap();
    let foreign = other.then(Work::empty()).unwrap();
    for (after, work, cause) in [
        (vec![foreign], Work::empty(), "follows a node of another graph"),
        (vec![], Work::copy(&four, &five), "copies 32 bytes into 40"),
        (vec![], Work::copy(&four, &four), "copies memory onto itself"),
        (vec![], Work::fill(&four, 1), "fills with a value that is not 1, 2 or 4 bytes repeated"),
        (vec![], Work::switch(&flag, 0, |_, _| Ok(())).unwrap(), "has no cases"),
    ] {
        assert_eq!(
            graph.add(&after, work.named("it")).unwrap_err().to_string(),
            format!("node `it` {cause}")
        );
    }
    assert!(graph.allocate::<u32>(&[], 0).is_err() && graph.allocate::<u32>(&[], usize::MAX).is_err());
    assert!(other.free(four).is_err());
    assert_eq!(edges(&graph).len(), 3);
    graph.then(Work::fill(&five, 0x0102_0304_0102_0304)).unwrap();
}

#[test]
fn an_outline_keeps_bodies_and_treats_names_as_text() {
    let name = "say \"hi\"\\\n]; a -> b &lt;";
    let mut graph = Graph::new();
    let flag = graph.allocate::<u32>(&[], 1).unwrap();
    let branch = Work::if_else(&flag, |_| Ok(()), |body| body.then(Work::empty().named(name)).map(drop));
    graph.then(branch.unwrap()).unwrap();
    let outline = graph.outline();
    assert_eq!(outline.nodes[1].kind, Kind::IfElse);
    let inner = json!({ "id": 0, "name": name, "kind": "empty", "after": [] });
    let bodies = json!([{ "nodes": [] }, { "nodes": [inner] }]);
    assert_eq!(
        serde_json::from_str::<Value>(&outline.to_json()).unwrap(),
        json!({ "nodes": [
            { "id": 0, "name": "allocate 4 bytes", "kind": "allocate", "after": [] },
            { "id": 1, "name": "if-else", "kind": "if-else", "after": [0], "bodies": bodies },
        ] })
    );
    let dot = outline.to_dot();
    for line in [
        r#"n1_1_0 [label="say \"hi\"\\\n]; a -> b &amp;lt;\nempty"];"#,
        "n0 -> n1;",
        "n1_0_0 [shape=point];",
        "n1 -> n1_1_0 [style=dashed];",
    ] {
        assert!(dot.lines().any(|it| it.trim() == line), "{line} is missing from:\n{dot}");
    }
}
