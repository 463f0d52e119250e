//! Parses the durations, quantities and percentages that Kubernetes reads.

/// Splits `text` after the digits and dots at its start, and parses those.
fn leading_number(text: &str) -> Option<(f64, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

/// Parses a duration in Go's syntax, such as `1h30m`, into seconds.
pub fn seconds(text: &str) -> Option<f64> {
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0.0);
    }
    let mut total = 0.0;
    loop {
        let (number, after) = leading_number(rest)?;
        rest = after.trim_start_matches(char::is_alphabetic);
        total += match &after[..after.len() - rest.len()] {
            "h" => number * 3600.0,
            "m" => number * 60.0,
            "s" => number,
            "ms" => number / 1e3,
            "us" | "\u{b5}s" | "\u{3bc}s" => number / 1e6,
            "ns" => number / 1e9,
            _ => return None,
        };
        if rest.is_empty() {
            // Go counts nanoseconds in 64 bits, which last for 292 years.
            return (total < i64::MAX as f64 / 1e9).then_some(sign * total);
        }
    }
}

/// Parses a quantity that has no minus sign, such as `500m` or `2Gi`.
pub(crate) fn unsigned_quantity(text: &str) -> Option<f64> {
    const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    let (number, suffix) = leading_number(text.strip_prefix('+').unwrap_or(text))?;
    if let Some((power, _)) = (1..).zip(BINARY).find(|(_, known)| *known == suffix) {
        return Some(number * 1024_f64.powi(power));
    }
    if let Some((power, _)) = (-3..).zip(DECIMAL).find(|(_, known)| *known == suffix) {
        return Some(number * 1000_f64.powi(power));
    }
    Some(number * 10_f64.powi(suffix.strip_prefix(['e', 'E'])?.parse().ok()?))
}

/// Parses a quantity, which may be negative.
pub fn quantity(text: &str) -> Option<f64> {
    match text.strip_prefix('-') {
        Some(magnitude) if magnitude.starts_with('+') => None,
        Some(magnitude) => Some(-unsigned_quantity(magnitude)?),
        None => unsigned_quantity(text),
    }
}

/// Returns whether `text` is a percentage from 0% to 100%.
pub(crate) fn is_percentage(text: &str) -> bool {
    leading_number(text).is_some_and(|(number, rest)| rest == "%" && number <= 100.0)
}
