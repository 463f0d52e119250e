//! Reports a key that is not a field of the config, as an error or as a warning.

mod misplaced;

use crate::{
    draft::Draft,
    fields::{AGENT, Field, NMSTATE, did_you_mean},
    lint::Lint,
};
pub(super) use misplaced::other_levels;

/// A key in the config that `assets/fields.tsv` does not list.
pub(super) struct UnknownKey {
    /// The key's path in the config, such as `compute[0].node.taint`.
    path: String,
    /// The path of the field that contains the key, as the field table spells it.
    parent: &'static str,
    fix: String,
}

impl UnknownKey {
    /// Describes `key`, found at `path` below the field `parent`. `moved` is the advice of
    /// [`other_levels`]. Without that advice, a similar key of `parent` is suggested.
    pub(super) fn new(path: String, key: &str, parent: &Field, moved: Option<String>) -> Self {
        let known = || parent.children().iter().map(Field::name);
        let advice = moved.or_else(|| did_you_mean(key, known()));
        let fix = advice.unwrap_or_else(|| {
            if parent.path.starts_with(AGENT) || parent.path.starts_with(NMSTATE) {
                let known = Vec::from_iter(known()).join(", ");
                return format!("remove the key; the supported keys are {known}");
            }
            format!(
                "remove the key, or list the supported keys with: installer explain {}",
                parent.path.replace("[]", "")
            )
        });
        Self {
            path,
            parent: parent.path,
            fix: fix.trim_end().into(),
        }
    }

    /// Records the error or the warning for this key. It is a warning only where openshift-install
    /// would continue too, and for a key that is meant to be ignored.
    pub(super) fn report(self, draft: &mut Draft, is_strict: bool) {
        let (path, fix) = (&self.path, &self.fix);
        if self.parent.starts_with(NMSTATE) {
            let problem =
                "is an unknown key, or an NMState setting that the installer does not support";
            return draft.error(path, problem, fix);
        }
        // A patch without one of its selectors would change more than was meant.
        if is_strict || self.parent == "patches" {
            draft.error(path, "is an unknown key", fix);
        } else if self.holds_anchors() || draft.is_openshift() && !self.is_below_own_field() {
            draft.warn(
                Lint::UnknownKey,
                path,
                "is an unknown key, and is ignored",
                fix,
            );
        } else {
            draft.allowable_error(Lint::UnknownKey, path, "is an unknown key", fix);
        }
    }

    /// Returns whether this is a top-level key such as `x-defaults` or `.defaults`. By custom, those
    /// only hold YAML anchors.
    fn holds_anchors(&self) -> bool {
        self.parent.is_empty() && (self.path.starts_with("x-") || self.path.starts_with('.'))
    }

    /// Returns whether the key lies below a field that openshift-install does not have, or in
    /// `agent-config.yaml`, where it rejects unknown keys too.
    fn is_below_own_field(&self) -> bool {
        ["bootstrapHost", "compute[].hosts", "compute[].node", AGENT]
            .iter()
            .any(|field| self.parent.starts_with(field))
    }
}
