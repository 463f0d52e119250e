//! Writes user-data that is a Bash or a PowerShell script.

use crate::{Error, Node, gzip, quote};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

/// Returns a Bash script that sets up the node on a Linux machine that has already booted. It is
/// safe to run twice. It does not install the node's SSH keys.
pub fn shell(node: &Node) -> String {
    let mut script = String::from("#!/bin/bash\nset -euo pipefail\n");
    for (path, file) in node.all_files() {
        // Ubuntu's `install` cannot replace a file from a pipe.
        let path = quote::shell(&path);
        script += &format!("install -D -m {:o} /dev/null {path}\n", file.mode);
        script += &match str::from_utf8(&file.content) {
            Ok(text) => format!("printf %s {} >{path}\n", quote::shell(text)),
            Err(_) => {
                let gunzip = if file.is_compressed { " | gzip -d" } else { "" };
                format!(
                    "echo {} | base64 -d{gunzip} >{path}\n",
                    BASE64_STANDARD.encode(&file.content)
                )
            }
        };
    }
    if let Some(name) = &node.hostname {
        script += &line(&crate::words(["hostnamectl", "set-hostname", name]));
    }
    for command in node.commands() {
        script += &line(&command);
    }
    script
}

/// Returns a command as one line of a shell script, with each word quoted.
pub(crate) fn line(words: &[String]) -> String {
    let quoted: Vec<_> = words.iter().map(|word| quote::shell(word)).collect();
    quoted.join(" ") + "\n"
}

/// Returns a PowerShell script with a statement before it that sets `$Settings` from JSON. The JSON
/// is ASCII and has no `<`, so that neither a code page nor EC2Launch's search for tags can change
/// it.
pub fn powershell(settings: &Value, script: &str) -> String {
    let json: String = format!("{settings:#}").chars().map(escape).collect();
    format!(
        "$Settings = ConvertFrom-Json {}\n\n{script}",
        quote::powershell(&json)
    )
}

/// Returns a PowerShell script that holds `script` gzipped, and decompresses and runs it.
pub fn compressed_powershell(script: &str) -> Result<String, Error> {
    let compressed = BASE64_STANDARD.encode(gzip::compress(script.as_bytes())?);
    Ok(format!(
        "$packed = [IO.MemoryStream]::new([Convert]::FromBase64String('{compressed}'))\n\
         $unpacked = [IO.Compression.GZipStream]::new($packed, [IO.Compression.CompressionMode]::Decompress)\n\
         & ([scriptblock]::Create([IO.StreamReader]::new($unpacked).ReadToEnd()))\n"
    ))
}

/// Returns a character of JSON text, as a `\u` escape if it is `<` or is neither printable ASCII
/// nor a newline.
fn escape(c: char) -> String {
    match c {
        '\n' | ' '..='~' if c != '<' => c.to_string(),
        _ => c
            .encode_utf16(&mut [0; 2])
            .iter()
            .map(|unit| format!("\\u{unit:04x}"))
            .collect(),
    }
}
