//! Makes cargo rebuild the crate when a file in an embedded folder changes.

fn main() {
    // `include_dir!` does not tell cargo what it read.
    println!("cargo::rerun-if-changed=examples");
    println!("cargo::rerun-if-changed=nodes");
}
