//! The arguments of `graph`.

use clap::{Args, ValueEnum};
use std::path::PathBuf;

#[derive(Args)]
pub(crate) struct Graph {
    /// Draw only what `installer create TARGET` needs
    pub(crate) target: Option<GraphTarget>,
    /// Draw only what this generated file, or directory of files, is built from
    #[arg(long, value_name = "PATH")]
    pub(crate) file: Option<PathBuf>,
    /// The output format. Render dot with Graphviz, or put mermaid in a Markdown page
    #[arg(long, short = 'o', visible_alias = "output", default_value = "dot")]
    pub(crate) format: GraphFormat,
    /// Write to this file instead of standard output
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub(crate) output_file: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum GraphTarget {
    Manifests,
    #[value(alias = "user-data")]
    IgnitionConfigs,
    SingleNodeIgnitionConfig,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum GraphFormat {
    Dot,
    Mermaid,
}
