//! Formats the graph in Graphviz's DOT language.

use super::{
    picture::{Node, Picture},
    style::{STALE_COLOR, STALE_MEANING, Style},
};

const HEADER: &str = r##"digraph assets {
  graph [rankdir=LR, nodesep=0.12, ranksep=0.55, fontname=Helvetica];
  node [style=filled, color="#555555", fontname=Helvetica, fontsize=12, height=0.3];
  edge [color="#888888", arrowsize=0.7];
"##;

pub(super) fn render(picture: &Picture) -> String {
    let mut text = String::from(HEADER);
    for node in &picture.nodes {
        let name = escaped(&node.name);
        let mut attributes = appearance(&Style::of(node.kind));
        if node.is_stale {
            attributes += &format!(", {}", stale_border());
        }
        text += &format!("  \"{name}\" [label=<{}>, {attributes}];\n", label(node));
        for parent in &node.parents {
            text += &format!("  \"{}\" -> \"{name}\";\n", escaped(parent));
        }
    }
    text += "  subgraph cluster_legend {\n    label=Legend;\n    color=\"#bbbbbb\";\n";
    for style in picture.kinds().into_iter().rev().map(Style::of) {
        text += &format!("    \"{}\" [{}];\n", style.meaning, appearance(&style));
    }
    if picture.has_stale() {
        let border = stale_border();
        text += &format!("    \"{STALE_MEANING}\" [shape=box, fillcolor=white, {border}];\n");
    }
    text + "  }\n}\n"
}

fn appearance(style: &Style) -> String {
    format!("shape={}, fillcolor=\"{}\"", style.dot_shape, style.fill)
}

fn stale_border() -> String {
    format!("class=stale, color=\"{STALE_COLOR}\", penwidth=3")
}

/// Returns a box's text as an HTML-like label: the title, and below it the details in small type.
fn label(node: &Node) -> String {
    let title = escaped(&node.title());
    if node.details.is_empty() {
        return title;
    }
    let lines = node
        .details
        .iter()
        .map(|line| format!("{}<br align=\"left\"/>", escaped(line)));
    let lines = String::from_iter(lines);
    format!("<b>{title}</b><br align=\"left\"/><font point-size=\"10\">{lines}</font>")
}

/// Escapes text for a label or a quoted name. A file's name may come from the user.
fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '&' | '<' | '>' | '"' | '\\' => format!("&#{};", u32::from(character)),
        _ if character.is_control() => " ".into(),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}
