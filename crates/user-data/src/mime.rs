//! Reads and writes the MIME multipart messages that cloud-init and EKS's nodeadm accept as
//! user-data.

use crate::Error;
use base64::{Engine, prelude::BASE64_STANDARD};
use mailparse::{ParsedMail, body::Body};
use std::ops::Range;

/// The usual length of a base64 line in a MIME message, in characters, from RFC 2045.
const USUAL_LINE: usize = 76;
/// The length of the longest base64 line that fits RFC 5322's limit of 998 characters. It must be a
/// multiple of 4.
const LONGEST_LINE: usize = 996;

/// One part to write into a MIME message: its headers and its encoded body.
pub struct Part(Vec<u8>);

impl Part {
    /// Creates a MIME part that holds the gzip data `compressed`, in base64. Its lines are as long
    /// as MIME allows, since gzip is used when user-data must be small.
    pub(crate) fn gzip(compressed: &[u8]) -> Self {
        let headers = "Content-Type: application/x-gzip\r\nContent-Transfer-Encoding: base64";
        Self(
            format!(
                "{headers}\r\n\r\n{}",
                base64_lines(compressed, LONGEST_LINE, "\n")
            )
            .into(),
        )
    }

    /// Creates a part with this content type. A body that is not ASCII is written in base64, since
    /// cloud-init would otherwise garble it.
    pub fn new(content_type: &str, body: &[u8]) -> Self {
        Self(match body.is_ascii() {
            true => [
                format!("Content-Type: {content_type}\r\n\r\n").as_bytes(),
                body,
            ]
            .concat(),
            false => {
                let headers = format!(
                    "Content-Type: {content_type}; charset=\"utf-8\"\r\nContent-Transfer-Encoding: base64"
                );
                format!("{headers}\r\n\r\n{}", base64_lines(body, USUAL_LINE, "\n")).into()
            }
        })
    }
}

/// Encodes bytes as base64, in lines of `width` characters.
fn base64_lines(bytes: &[u8], width: usize, line_end: &str) -> String {
    bytes
        .chunks(width / 4 * 3)
        .map(|chunk| BASE64_STANDARD.encode(chunk) + line_end)
        .collect()
}

/// Returns the position of the first `needle` in `haystack`.
fn find(haystack: &[u8], needle: &str) -> Option<usize> {
    haystack
        .windows(needle.len())
        .position(|window| window == needle.as_bytes())
}

/// Joins MIME parts, with a `--boundary` line before each. The closing boundary line is not
/// included.
fn delimited(boundary: &str, parts: &[Part]) -> Vec<u8> {
    parts
        .iter()
        .flat_map(|part| [format!("--{boundary}\r\n").as_bytes(), &part.0, b"\r\n"].concat())
        .collect()
}

/// Returns a MIME multipart message of `parts`. The boundary is not random, so the same parts
/// always give the same bytes. It is `BOUNDARY`, lengthened if a part contains that word.
pub fn multipart(parts: &[Part]) -> Vec<u8> {
    let mut boundary = String::from("BOUNDARY");
    while parts.iter().any(|part| find(&part.0, &boundary).is_some()) {
        boundary.push('X');
    }
    let header =
        format!("MIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary={boundary}\r\n\r\n");
    [
        header.into(),
        delimited(&boundary, parts),
        format!("--{boundary}--\r\n").into(),
    ]
    .concat()
}

/// Returns whether user-data is a MIME message, which is when its first 4,096 bytes contain
/// `MIME-Version:` in any case.
pub fn is_message(bytes: &[u8]) -> bool {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]);
    start.to_ascii_lowercase().contains("mime-version:")
}

fn parse(message: &[u8]) -> Result<ParsedMail<'_>, Error> {
    mailparse::parse_mail(message).map_err(|_| {
        Error::Input("the MIME message is malformed; check its headers and boundary".into())
    })
}

/// Returns the MIME `message` with `parts` added at the end, and nothing else changed. A message
/// that is not multipart becomes the first part of a new multipart message.
pub(crate) fn append(message: &[u8], parts: Vec<Part>) -> Result<Vec<u8>, Error> {
    let parsed = parse(message)?;
    let Some(boundary) = parsed.ctype.params.get("boundary") else {
        return Ok(multipart(
            &[Part(message.into())]
                .into_iter()
                .chain(parts)
                .collect::<Vec<_>>(),
        ));
    };
    let refuse = |problem| Error::Input(format!("the MIME message {problem}"));
    let closing = find(message, &format!("\n--{boundary}--"));
    let end = closing.ok_or_else(|| refuse("has no closing boundary; add one"))? + 1;
    if parts
        .iter()
        .any(|part| find(&part.0, &format!("\n--{boundary}")).is_some())
    {
        return Err(refuse(
            "has a boundary that also occurs in the added content; choose a longer boundary",
        ));
    }
    Ok([
        &message[..end],
        &delimited(boundary, &parts),
        &message[end..],
    ]
    .concat())
}

/// Returns whether a multipart message lacks the boundary line that closes it. cloud-init reads
/// such a message, but Go's parser does not.
pub fn is_unclosed(message: &[u8]) -> bool {
    parse(message).is_ok_and(|parsed| {
        let boundary = parsed.ctype.params.get("boundary");
        boundary.is_some_and(|boundary| find(message, &format!("\n--{boundary}--")).is_none())
    })
}

/// A part of a parsed MIME message that holds content, rather than further parts.
pub struct Leaf {
    /// The MIME part's media type in lower case, such as `text/cloud-config`.
    pub content_type: String,
    /// Whether a header tells cloud-init how to merge the part with earlier ones.
    pub(crate) has_merge_type: bool,
    /// The MIME part's body, decoded from base64 or quoted-printable if necessary.
    pub body: Vec<u8>,
    /// The byte range of the part's body, still encoded, within the whole MIME message.
    pub(crate) range: Range<usize>,
    encoding: Encoding,
}

/// A part's `Content-Transfer-Encoding`.
enum Encoding {
    None,
    Base64,
    QuotedPrintable,
}

/// Parses a MIME message, and returns its parts in order, including nested ones. Multipart
/// containers and empty parts are left out.
pub fn leaves(message: &[u8]) -> Result<Vec<Leaf>, Error> {
    let leaf = |part: &ParsedMail| {
        let encoded = part.get_body_encoded();
        let (raw, encoding) = match &encoded {
            Body::Base64(body) => (body.get_raw(), Encoding::Base64),
            Body::QuotedPrintable(body) => (body.get_raw(), Encoding::QuotedPrintable),
            Body::SevenBit(body) | Body::EightBit(body) => (body.get_raw(), Encoding::None),
            Body::Binary(body) => (body.get_raw(), Encoding::None),
        };
        let start = raw
            .as_ptr()
            .addr()
            .checked_sub(message.as_ptr().addr())
            .filter(|start| start + raw.len() <= message.len());
        let (Some(start), Ok(body)) = (start, part.get_body_raw()) else {
            return Err(Error::Input(
                "a MIME part does not match the encoding in its header".into(),
            ));
        };
        Ok(Leaf {
            content_type: part.ctype.mimetype.clone(),
            has_merge_type: part.headers.iter().any(|header| {
                ["merge-type", "x-merge-type"].contains(&header.get_key().to_lowercase().as_str())
            }),
            body,
            range: start..start + raw.len(),
            encoding,
        })
    };
    // An empty part is skipped: it may lack the blank line after its headers, so no body could be
    // put in it.
    let has_body = |part: &&ParsedMail| !part.get_body_raw().is_ok_and(|body| body.is_empty());
    let parsed = parse(message)?;
    parsed
        .parts()
        .filter(|part| !part.ctype.mimetype.starts_with("multipart/"))
        .filter(has_body)
        .map(leaf)
        .collect()
}

impl Leaf {
    /// Encodes `body` to replace this part's body in `message`, with the same transfer encoding.
    /// Base64 and quoted-printable also keep the old line ends and trailing white space.
    pub(crate) fn encode(&self, message: &[u8], body: &[u8]) -> Vec<u8> {
        let old = &message[self.range.clone()];
        let line_end = if old.contains(&b'\r') { "\r\n" } else { "\n" };
        let encoded = match self.encoding {
            Encoding::None => return body.into(),
            Encoding::Base64 => base64_lines(body, USUAL_LINE, line_end),
            Encoding::QuotedPrintable => {
                quoted_printable::encode_to_str(body).replace("\r\n", line_end)
            }
        };
        [
            encoded.trim_end().as_bytes(),
            &old[old.trim_ascii_end().len()..],
        ]
        .concat()
    }
}
