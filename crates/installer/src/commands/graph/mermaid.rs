//! Formats the graph as a Mermaid flowchart.

use super::{
    picture::Picture,
    style::{STALE_COLOR, STALE_MEANING, Style},
};
use std::collections::BTreeMap;

pub(super) fn render(picture: &Picture) -> String {
    let ids: BTreeMap<&String, usize> = picture
        .nodes
        .iter()
        .map(|node| &node.name)
        .zip(0..)
        .collect();
    let mut text = String::from("flowchart LR\n");
    for node in &picture.nodes {
        let id = format!("n{}", ids[&node.name]);
        let mut label = escaped(&node.title());
        if !node.details.is_empty() {
            let lines = Vec::from_iter(node.details.iter().map(|line| escaped(line)));
            label = format!("<b>{label}</b><br/>{}", lines.join("<br/>"));
        }
        text += &format!("  {}\n", shape(&id, &label, &Style::of(node.kind)));
        if node.is_stale {
            text += &format!("  class {id} stale\n");
        }
        for parent in &node.parents {
            text += &format!("  n{} --> {id}\n", ids[parent]);
        }
    }
    let styles = Vec::from_iter(picture.kinds().into_iter().map(Style::of));
    text += "  subgraph Legend\n";
    for style in &styles {
        let id = format!("legend_{}", style.class);
        text += &format!("    {}\n", shape(&id, style.meaning, style));
    }
    if picture.has_stale() {
        text += &format!("    legend_stale[\"{STALE_MEANING}\"]:::stale\n");
    }
    text += "  end\n";
    for Style { class, fill, .. } in styles {
        text += &format!("  classDef {class} fill:{fill},stroke:#555555,color:#000000\n");
    }
    if picture.has_stale() {
        text += &format!("  classDef stale stroke:{STALE_COLOR},stroke-width:4px\n");
    }
    text
}

/// Returns the statement that draws one box.
fn shape(id: &str, label: &str, style: &Style) -> String {
    let [open, close] = style.mermaid_shape;
    format!("{id}{open}\"{label}\"{close}:::{}", style.class)
}

/// Escapes text for a label. A file's name may come from the user.
fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '&' | '<' | '>' | '"' | '#' | '`' => format!("#{};", u32::from(character)),
        _ if character.is_control() => " ".into(),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}
