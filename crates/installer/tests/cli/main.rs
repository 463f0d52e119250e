//! The binary, used as its users use it.

mod ci;
mod commands;
mod defaults;
mod edits;
mod fleet;
mod git;
mod identity;
mod import;
mod input;
mod interruptions;
mod lints;
mod machine_api;
mod machines;
mod mishaps;
mod nodes;
mod patches;
mod pki_folder;
mod platforms;
mod reasons;
mod release;
mod second_year;
mod support;
