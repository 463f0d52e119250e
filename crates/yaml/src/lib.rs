//! Decodes and parses users' files within limits, writes values as YAML, and edits YAML in place.
//!
//! ```
//! let text = yaml::decode(b"\xef\xbb\xbfmode: 0644\r\nanswer: 'no'\r\n")?;
//! let value = &yaml::documents(&text)?[0];
//! assert_eq!(yaml::to_string(value)?, "answer: \"no\"\nmode: 420\n");
//! # Ok::<(), yaml::Error>(())
//! ```
//!
//! Scalars follow YAML 1.1, as they do for Kubernetes and cloud-init.
//!
//! The stable API is limited to the items that appear in the manual or in the two example programs
//! (`site.rs` in `asset-graph`, and `banner.rs` in `cluster-assets`). Other items may change.

mod documents;
mod error;
mod files;
mod json;
mod keys;
mod last_line;
mod limits;
mod loose;
mod parser;
mod patch;
mod size;
mod spelling;
mod tabs;
mod text;
mod tree;
mod unfreeze;
mod write;

pub use documents::{documents, lenient_documents};
pub use error::{Error, conflict_marker};
pub use files::{MAX_FILE_BYTES, is_absence, may_exist, read_file, read_limited};
pub use json::json_error;
pub use keys::{shown_key, without_value};
pub use last_line::end_last_line;
pub use patch::{patch, plan::list_key};
pub use size::Size;
pub use spelling::{freeze, frozen_key, thaw};
pub use tabs::{check_tabs_for_cloud_init, check_tabs_for_kubernetes};
pub use text::{decode, split};
pub use tree::{Content, Place, Tree, tree};
pub use unfreeze::unfreeze;
pub use write::to_string;
