//! Keeps secrets out of git: finds the files that hold one, and checks that git would not take them.

mod inputs;
pub(super) mod secret_files;
