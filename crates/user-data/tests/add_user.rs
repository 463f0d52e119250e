//! A property test of adding an account to arbitrary cloud-init user-data.

use proptest::{prelude::*, test_runner::RngSeed};
use user_data::{Account, cloud_init};

const KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIEFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFB";
/// The starts of the generated user-data: a cloud-config, a template and a MIME message.
const HEADERS: &[&str] = &[
    "#cloud-config\n",
    "## template: jinja\n#cloud-config\n",
    "Content-Type: multipart/mixed; boundary=b\nMIME-Version: 1.0\n\n--b\nContent-Type: text/cloud-config\n\n",
];
/// The lines from which the rest of the user-data is drawn.
const LINES: &[&str] = &[
    "users:",
    "users: []",
    "users: a, b",
    "users: &u",
    "users: *u",
    "users: {capk: false}",
    "  - default",
    "- name: capk",
    "  - name: capk",
    "    shell: é",
    "# note",
    "",
    "---",
    "...",
    "a: |",
    "  text",
    "b: {{ v }}",
    "{% if v %}",
    "{% endif %}",
    "--b",
    "--b--",
    "\t",
    "[",
    "{users: [x]}",
    "c: 1\r",
    "? users",
    "<<: {users: [y]}",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, max_global_rejects: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn adding_the_same_account_again_changes_nothing(
        header in prop::sample::select(HEADERS),
        lines in prop::collection::vec(prop::sample::select(LINES), 0..6),
    ) {
        let account = Account::new("capk", KEY).unwrap();
        let input = format!("{header}{}", lines.join("\n"));
        // Refused input is skipped. proptest fails the test if too much of it is refused.
        let once = cloud_init::add_user(input.as_bytes(), &account);
        prop_assume!(once.is_ok());
        let once = once.unwrap();
        let text = String::from_utf8(once.user_data.clone()).unwrap();
        prop_assert!(text.contains(KEY) || once.notice.is_some(), "{text}");
        let twice = cloud_init::add_user(&once.user_data, &account).unwrap();
        prop_assert_eq!(twice.user_data, once.user_data);
    }
}
