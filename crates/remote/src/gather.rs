//! Gathers the logs of a cluster's hosts over SSH into one bundle, and finds where the install
//! has stopped.
//!
//! `hosts` decides whom to ask. `fetch` runs `assets/nodes/gather/collect.sh` on them, and keeps
//! the answers in memory. `archive` unpacks an answer, `analysis` reads it, and `bundle` writes it
//! to the disk without its secrets.

mod analysis;
mod archive;
mod bundle;
mod fetch;
mod hosts;
mod keys;

use crate::{
    cluster::{Error, Kind},
    process::printable,
};
use archive::Files;
use bundle::Bundle;
use cluster_assets::{GatherInputs, HostRole};
use fetch::{Answer, Fetcher};
use hosts::Host;
use std::{
    path::{Path, PathBuf},
    time::Duration,
};

/// How many hosts are asked at once.
const PARALLEL_HOSTS: usize = 16;

/// What the user asks to gather.
pub struct Request {
    /// The address of the bootstrap host, in place of the listed one.
    pub bootstrap: Option<String>,
    /// The addresses of the control-plane hosts, in place of the listed ones.
    pub masters: Vec<String>,
    /// The files of private keys to try first.
    pub keys: Vec<PathBuf>,
    /// How long one host may take.
    pub timeout: Duration,
}

/// The result of gathering. Its texts hold no secret and no control character.
pub struct Report {
    /// The bundle's absolute path, or `None` if no host sent anything.
    pub bundle: Option<PathBuf>,
    /// Why hosts sent nothing, or only a part.
    pub problems: Vec<Error>,
    /// What has failed or is not finished on the hosts. The likeliest cause comes last.
    pub findings: Vec<String>,
}

/// Gathers the hosts' logs into a new `log-bundle-TIME.tar.gz` in `dir`. A host that fails is
/// noted in the bundle and in the report, and is no error.
pub fn gather(dir: &Path, inputs: &GatherInputs, request: &Request) -> Result<Report, Error> {
    let hosts = hosts::choose(inputs, request)?;
    let mut fetcher = Fetcher::new(inputs, request)?;
    let mut gathering = Gathering {
        inputs,
        bundle: Bundle::create(dir, &inputs.redactor)?,
        has_files: false,
        log: String::new(),
        problems: Vec::new(),
        findings: Vec::new(),
        joined_masters: Vec::new(),
    };
    gathering.ask(&mut fetcher, &hosts)?;
    if !hosts.iter().any(|host| host.role == HostRole::ControlPlane) {
        let masters = std::mem::take(&mut gathering.joined_masters);
        gathering.ask(&mut fetcher, &masters)?;
    }
    gathering.finish()
}

/// The bundle that is being written, and what the hosts have told so far.
struct Gathering<'a> {
    inputs: &'a GatherInputs,
    bundle: Bundle<'a>,
    has_files: bool,
    /// The text of `gather.log`.
    log: String,
    problems: Vec<Error>,
    findings: Vec<String>,
    /// The control-plane nodes that the bootstrap host's API lists.
    joined_masters: Vec<Host>,
}

impl Gathering<'_> {
    fn ask(&mut self, fetcher: &mut Fetcher, hosts: &[Host]) -> Result<(), Error> {
        for hosts in hosts.chunks(PARALLEL_HOSTS) {
            let names = Vec::from_iter(hosts.iter().map(|host| host.name.as_str()));
            tracing::info!("Gathering logs from {}", names.join(", "));
            for (host, answer) in hosts.iter().zip(fetcher.fetch_all(hosts)?) {
                self.add(host, answer)?;
            }
        }
        Ok(())
    }

    /// Writes what one host has sent to the bundle, and notes its findings and its problem.
    fn add(&mut self, host: &Host, answer: Answer) -> Result<(), Error> {
        let (files, damage) = archive::unpack(&answer.archive);
        for line in &answer.log {
            self.log += &format!("{}: {line}\n", host.name);
        }
        let damage = damage.map(|cause| {
            let problem = format!("cannot read all the logs from {}: {cause}", host.name);
            Error::new(
                Kind::Failed,
                problem,
                "read the remaining logs directly on the host",
            )
        });
        if let Some(mut error) = answer.error.or(damage) {
            (error.problem, error.fix) = (self.clean(&error.problem), self.clean(&error.fix));
            let note = format!("{}\n{}\n", error.problem, error.fix);
            self.bundle.add(&host.path_of("gather-error.txt"), &note)?;
            self.log += &note;
            self.problems.push(error);
        }
        self.add_files(host, &files)
    }

    fn add_files(&mut self, host: &Host, files: &Files) -> Result<(), Error> {
        if files.is_empty() {
            return Ok(());
        }
        self.has_files = true;
        for (path, text) in files {
            self.bundle.add(&host.path_of(path), text)?;
        }
        if host.role == HostRole::Bootstrap {
            self.joined_masters = hosts::joined_masters(files, host);
        }
        let unstarted = analysis::unstarted_service(files);
        let unstarted = unstarted.filter(|_| host.role == HostRole::Bootstrap);
        let findings = unstarted
            .into_iter()
            .chain(analysis::findings(files, self.inputs.has_node_steps));
        let findings =
            findings.map(|finding| finding.describe(&host.name, |text| self.clean(text)));
        // The hosts that start a cluster come first, and their faults explain the others'.
        let findings = Vec::from_iter(findings);
        self.findings.splice(..0, findings);
        Ok(())
    }

    /// Returns a host's text without control characters and secrets.
    fn clean(&self, text: &str) -> String {
        let lines = Vec::from_iter(text.lines().map(|line| printable(line.as_bytes())));
        self.inputs.redactor.redact(&lines.join("\n"))
    }

    fn finish(mut self) -> Result<Report, Error> {
        let mut bundle = None;
        if self.has_files {
            self.bundle.add("gather.log", &self.log)?;
            let findings = self.findings.iter().map(|finding| format!("{finding}\n"));
            self.bundle
                .add("analysis.txt", &String::from_iter(findings))?;
            bundle = Some(self.bundle.finish()?);
        }
        Ok(Report {
            bundle,
            problems: self.problems,
            findings: self.findings,
        })
    }
}
