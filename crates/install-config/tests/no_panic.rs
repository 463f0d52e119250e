//! Property tests: damaged configs and random bytes get useful diagnostics, and never a panic.

use install_config::{Context, load};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

/// YAML fragments that are wrong for most fields, or at the edge of what a field takes.
const ODD_VALUES: &[&str] = &[
    "",
    "~",
    "[]",
    "{}",
    "[~]",
    "[{}]",
    "-1",
    "0",
    "99999999999999999999",
    "1.5",
    "yes",
    "é",
    "'",
    "*a",
    "::/0",
    "0.0.0.0/0",
    "255.255.255.255/32",
    "[255.255.255.255/32]",
    "'{file://}'",
    "'{env://=}'",
    "\"\\0\"",
    "/",
    "'://'",
];

/// Returns the text of each example config, in a fixed order.
fn examples() -> Vec<String> {
    let folders = std::fs::read_dir(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../assets/examples"
    ))
    .unwrap();
    let mut paths: Vec<_> = folders
        .map(|folder| folder.unwrap().path().join("install-config.yaml"))
        .collect();
    paths.sort();
    paths
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn each_diagnostic_of_a_damaged_config_has_a_line_and_a_fix(
        text in prop::sample::select(examples()),
        damage in prop::collection::vec((any::<Index>(), prop::sample::select(ODD_VALUES), any::<bool>()), 1..4),
    ) {
        let mut lines: Vec<String> = text.lines().map(String::from).collect();
        for (line, value, keeps_key) in damage {
            let line = line.get_mut(&mut lines);
            *line = match line.split_once(':').filter(|_| keeps_key) {
                Some((key, _)) => format!("{key}: {value}"),
                None => value.into(),
            };
        }
        let loaded = load(lines.join("\n").as_bytes(), &Context::new(".".as_ref()));
        let line_count = lines.join("\n").lines().count() + 1;
        for diagnostic in loaded.errors.iter().chain(&loaded.warnings) {
            prop_assert!(!diagnostic.fix.is_empty() && !diagnostic.fix.contains("report this as a bug"), "{diagnostic:?}");
            prop_assert!((1..=line_count).contains(&diagnostic.line), "{diagnostic:?}");
        }
    }

    /// Random bytes are almost never YAML, so this exercises decoding, parsing and the excerpt of a
    /// syntax error. It does not reach the rules.
    #[test]
    fn random_bytes_get_an_error_and_no_panic(bytes in prop::collection::vec(any::<u8>(), 40..99)) {
        prop_assert!(!load(&bytes, &Context::new(".".as_ref())).errors.is_empty());
    }
}
