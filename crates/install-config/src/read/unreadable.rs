//! The advice for a file that the config names, and that cannot be read.

/// Returns the advice for a file that the config names as `path`, and that cannot be read.
pub(super) fn unreadable_file_fix(path: &str) -> &'static str {
    if path.starts_with("~/") || std::path::Path::new(path).is_absolute() {
        "create the file, or correct the path"
    } else {
        "correct the path, which is relative to this file's directory"
    }
}
