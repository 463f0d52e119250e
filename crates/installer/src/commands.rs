//! Dispatches each command to the module that runs it.

mod add_user;
mod apply;
mod completion;
mod create;
mod diff;
mod encrypt;
mod etcd;
mod explain;
mod gather;
mod graph;
mod install_config;
mod json;
mod kubeconfig;
mod live;
mod live_openshift;
mod manual;
mod pin_from_cluster;
mod pki;
mod preview;
mod questions;
mod release;
mod rotate;
mod show;
mod status;
mod unsupported;
mod validate;
mod wait;

use crate::{
    cli::{CloudInit, Command, Coreos, Etcd, Global, WaitFor, gather::Gather},
    failure::Result,
    terminal,
};
use unsupported::unsupported;

/// Runs one command.
pub(crate) fn run(global: &Global, command: Command) -> Result {
    match command {
        Command::Create(options) => create::run(global, options),
        Command::Validate(options) => validate::run(global, &options),
        Command::Status(options) => status::run(global, &options),
        Command::Apply(options) => apply::run(global, &options),
        Command::Diff(options) => diff::run(global, &options),
        Command::Reset { paths, rerun } => create::reset(global, &paths, &rerun),
        Command::Rotate(options) => rotate::run(global, &options),
        Command::Encrypt => encrypt::run(global),
        Command::CloudInit(CloudInit::AddUser {
            name,
            ssh_key,
            input,
        }) => add_user::run(&name, &ssh_key, input.as_deref()),
        Command::Graph(options) => graph::run(global, &options),
        Command::Explain { field, recursive } => {
            explain::run(field.as_deref().unwrap_or_default(), recursive)
        }
        Command::Schema => terminal::print(format!("{:#}\n", ::install_config::json_schema())),
        Command::Completion { shell } => completion::run(shell),
        Command::Pin(pinning) if pinning.from_cluster => pin_from_cluster::run(global, &pinning),
        Command::Pin(pinning) => release::pin(global, &pinning.timeout),
        Command::Coreos(Coreos::PrintStreamJson(arguments)) => {
            release::print_stream(global, &arguments)
        }
        Command::WaitFor(WaitFor::BootstrapComplete(waiting)) => {
            wait::for_bootstrap(global, &waiting)
        }
        Command::WaitFor(WaitFor::InstallComplete(options)) => wait::for_install(global, &options),
        Command::Gather(Gather::Bootstrap(options)) => gather::run(global, options),
        Command::Admit { any_host, waiting } => wait::admit(global, any_host, &waiting),
        Command::Etcd(Etcd::Snapshot(options)) => etcd::snapshot(global, &options),
        Command::Etcd(Etcd::Restore(options)) => etcd::restore(global, &options),
        Command::Show(options) => show::run(global, &options),
        Command::Import => create::import(global),
        Command::Version => release::version(global),
        Command::Manual { folder } => manual::run(&folder),
        Command::Agent(_) => Err(unsupported::agent()),
        Command::Destroy(_) => Err(unsupported(global)),
    }
}
