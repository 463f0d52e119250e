//! Renders a whole install directory with one more manifest: `cargo run --example banner -- DIR`.
//!
//! The manifest is merged with edits and shipped like any other. `installer` itself does not know
//! it, and would remove it, so keep to this program for such a directory.

use asset_graph::{Asset, Values, register};
use cluster_assets::{
    Access, Choices, Diagnostic, Environment, InstallConfig, Listener, MANIFEST_FILES,
    ManifestFile, Options, Plan, Result, Session, Target, Written,
};
use install_config::Config;
use serde_json::{Value, json};
use std::{path::Path, process::ExitCode};

#[derive(Hash)]
struct Banner;

impl Asset for Banner {
    type Plan = Plan;
    type Output = Vec<ManifestFile>;
    type Parents = InstallConfig;

    fn name(&self) -> String {
        "banner".into()
    }

    fn parents(&self, plan: &Plan) -> InstallConfig {
        InstallConfig::of(plan)
    }

    fn generate(&self, config: Values<'_, Self>) -> Result<Vec<ManifestFile>> {
        Ok(vec![ManifestFile::new(
            "manifests/banner.yaml",
            banner(config),
        )])
    }
}

register!(MANIFEST_FILES, |_plan: Plan| [Written(Banner)]);

fn banner(config: &Config) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"namespace": "default", "name": "banner"},
        "data": {"text": format!("Welcome to {}", config.name)},
    })
}

struct Printer;

impl Listener for Printer {
    fn warning(&self, warning: &Diagnostic) {
        eprintln!("warning[{}]: {}", warning.name, warning.sentence());
    }
}

fn render(dir: &Path) -> Result<usize> {
    let options = Options::new(dir, Environment::of_process());
    let session = Session::open(&options, Access::Write, Target::UserData.into(), &Printer)?;
    Ok(session.create(&Choices::default())?.outcome.files.len())
}

fn main() -> ExitCode {
    let dir = std::env::args_os().nth(1).unwrap_or(".".into());
    match render(dir.as_ref()) {
        Ok(files) => {
            println!("{files} files are up to date");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
