//! Keeps secrets out of git: finds the files that hold one, and checks that git neither tracks them
//! nor would add them.

mod inputs;
pub(super) mod secret_files;
