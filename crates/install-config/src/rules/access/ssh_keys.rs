//! Checks that each line of `sshKey` is one that sshd can read from `authorized_keys`.

use crate::{draft::Draft, lint::Lint, syntax};
use base64::{Engine, prelude::BASE64_STANDARD};
use ssh_key::{Algorithm, Certificate, PublicKey};

const PATH: &str = "sshKey";
const FIX: &str = "use the full content of a .pub file, one key per line";

/// Checks that `sshKey` holds public keys, and in FIPS mode that the first is of an allowed type.
/// Non-breaking spaces are replaced with plain ones, and byte order marks are removed.
pub(super) fn apply(draft: &mut Draft, is_fips: bool) {
    let text = syntax::with_plain_spaces(&draft.text(PATH));
    draft.set(PATH, text.clone());
    if text.contains("PRIVATE KEY") || text.contains("PuTTY-User-Key-File-") {
        return draft.error(PATH, draft.with_source_file(PATH, "is a private key"), FIX);
    }
    let lines: Vec<_> = syntax::ssh_key_lines(&text).map(words).collect();
    let algorithms: Vec<_> = lines.iter().map(|words| key_algorithm(words)).collect();
    let fix = if text.contains("BEGIN SSH2 PUBLIC KEY") {
        "convert the key from PuTTY's format with `ssh-keygen -i -f FILE`"
    } else {
        FIX
    };
    if let Some(index) = lines.iter().position(|words| has_several_keys(words)) {
        let problem = format!(
            "has several keys on one line, in entry {}, so not all of them would work",
            index + 1
        );
        let problem = draft.with_source_file(PATH, problem);
        let fix = "put each key on its own line";
        let is_error = !draft.is_installed();
        draft.error_or_warning(is_error, Lint::UnusableSshKey, PATH, problem, fix);
    }
    let Some(first) = algorithms.iter().flatten().next() else {
        if !draft.has_error(PATH) {
            let problem = draft.with_source_file(PATH, "is not an SSH public key");
            draft.error(PATH, problem, fix);
        }
        return;
    };
    if is_fips && !first.clone().is_rsa() && !matches!(first, Algorithm::Ecdsa { .. }) {
        let problem = format!("is of type {first}, which FIPS mode does not allow");
        draft.error(PATH, problem, "use an RSA or ECDSA key");
    } else if let Some(index) = algorithms.iter().position(Option::is_none) {
        let entry = index + 1;
        let problem =
            format!("its entry {entry} is not an SSH public key, so nobody can log in with it");
        draft.warn(Lint::UnusableSshKey, PATH, problem, fix);
    }
}

/// Splits a line at spaces and tabs, except within double quotes, such as in the option
/// `command="echo a"`.
fn words(line: &str) -> Vec<&str> {
    let (mut is_quoted, mut previous) = (false, ' ');
    let words = line.split(|character| {
        is_quoted ^= character == '"' && previous != '\\';
        previous = character;
        !is_quoted && matches!(character, ' ' | '\t')
    });
    words.filter(|word| !word.is_empty()).collect()
}

/// Returns the algorithm of the key or certificate in a line's `words`, or `None` if sshd would find
/// neither. One word of options may come before the key's type, and a comment after the key.
fn key_algorithm(words: &[&str]) -> Option<Algorithm> {
    let typed_key = |words: &[&str]| {
        let (name, (algorithm, own_name)) = (*words.first()?, parse_key(words.get(1)?)?);
        // sshd also accepts the name of an RSA signature algorithm as the type of an RSA key.
        let is_alias = algorithm.clone().is_rsa() && name.starts_with("rsa-sha2-");
        (name == own_name || is_alias).then_some(algorithm)
    };
    typed_key(words).or_else(|| {
        let (options, rest) = words.split_first()?;
        typed_key(rest).filter(|_| options.starts_with(|first: char| first.is_ascii_alphabetic()))
    })
}

/// Parses the base64 of a key or a certificate. Returns its algorithm and the name of its type.
fn parse_key(word: &str) -> Option<(Algorithm, String)> {
    let bytes = BASE64_STANDARD.decode(word).ok()?;
    if let Ok(certificate) = Certificate::from_bytes(&bytes) {
        let algorithm = certificate.algorithm();
        return Some((algorithm.clone(), algorithm.to_certificate_type()));
    }
    let algorithm = PublicKey::from_bytes(&bytes).ok()?.algorithm();
    Some((algorithm.clone(), algorithm.to_string()))
}

/// Returns whether a key follows another in a line's `words`, as happens when a file without a final
/// newline is joined with a second file. The earlier key may then run into the next word, so it is
/// recognized by `AAAA`, with which the base64 of every key starts.
fn has_several_keys(words: &[&str]) -> bool {
    let mut from_first_key = words.iter().skip_while(|word| !word.starts_with("AAAA"));
    from_first_key.next().is_some() && from_first_key.any(|word| parse_key(word).is_some())
}
