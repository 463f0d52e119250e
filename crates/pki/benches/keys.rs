//! Generates as many RSA keys as the argument says, on every core. A fresh run cannot be faster
//! than its keys, so `hack/bench` compares it with this.

use pki::{Algorithm, Key};
use rayon::prelude::*;

fn main() -> Result<(), pki::Error> {
    let count: usize = std::env::args()
        .find_map(|argument| argument.parse().ok())
        .unwrap_or(1);
    (0..count)
        .into_par_iter()
        .with_max_len(1)
        .try_for_each(|_| Key::generate(Algorithm::Rsa2048).map(drop))
}
