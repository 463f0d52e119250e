//! The `asset!` macro, which declares an asset (a node of the build graph) that has no parameters,
//! and helpers for the functions that generate assets' outputs.

use super::plan::Plan;
use asset_graph::{Error, Result};

/// An asset that can be constructed from the run's [`Plan`] alone. `asset!` can then take it as a
/// parent (a dependency) by its type, with no expression to construct it.
pub(crate) trait FromPlan {
    fn from_plan(plan: &Plan) -> Self;
}

/// Declares a unit struct and implements `Asset` for it, given the function that generates its
/// output from the outputs of its parents (the assets that it depends on):
///
/// ```text
/// asset!(Type = "name", function(parent: Parent, other: Other = |plan| expression) -> Output);
/// asset!(Type as IDENTITY = "name", function() -> Output);
/// ```
///
/// The function gets a reference to each parent's output, and returns `Result<Output>`. A parent
/// that does not implement [`FromPlan`] needs a closure that constructs it. The asset is
/// regenerated when a parent changes, unless `as` names another `Kind`. It joins a graph as some
/// asset's parent, or through `register!`.
macro_rules! asset {
    (
        $(#[$attribute:meta])*
        $type:ident $(as $kind:ident)? = $name:expr,
        $generate:ident($($parent:ident: $parent_type:ty $(= $choose:expr)?),* $(,)?) -> $output:ty
    ) => {
        $(#[$attribute])*
        #[derive(Hash)]
        pub(crate) struct $type;

        impl crate::foundation::declare::FromPlan for $type {
            fn from_plan(_: &crate::foundation::plan::Plan) -> Self {
                Self
            }
        }

        impl asset_graph::Asset for $type {
            type Plan = crate::foundation::plan::Plan;
            type Output = $output;
            type Parents = ($($parent_type,)*);
            $(const KIND: asset_graph::Kind<$output> = asset_graph::Kind::$kind;)?

            fn name(&self) -> String {
                $name.into()
            }

            #[allow(clippy::unused_unit, reason = "an asset may have no parents")]
            fn parents(&self, _plan: &Self::Plan) -> Self::Parents {
                ($(asset!(@parent _plan, $parent_type $(, $choose)?),)*)
            }

            fn generate(
                &self,
                ($($parent,)*): asset_graph::Values<'_, Self>,
            ) -> asset_graph::Result<$output> {
                $generate($($parent),*)
            }
        }
    };
    (@parent $plan:ident, $type:ty) => {
        <$type as crate::foundation::declare::FromPlan>::from_plan($plan)
    };
    (@parent $plan:ident, $type:ty, $choose:expr) => {
        crate::foundation::declare::choose::<$type>($plan, $choose)
    };
}

/// Calls a closure with the plan. `asset!` goes through this so that its callers need not write the
/// type of the closure's argument.
pub(crate) fn choose<T>(plan: &Plan, choose: impl FnOnce(&Plan) -> T) -> T {
    choose(plan)
}

/// Returns the text of a script or systemd unit that is compiled into the program. `path` is
/// relative to `assets/nodes`.
pub(crate) fn node_file(path: &str) -> Result<&'static str> {
    embedded::node_file(path).ok_or_else(|| not_built_in(path))
}

/// Returns the name and the text of each file that is embedded from a folder of `assets/nodes`.
pub(crate) fn node_files(folder: &str) -> Result<Vec<(&'static str, &'static str)>> {
    embedded::node_files(folder).ok_or_else(|| not_built_in(folder))
}

fn not_built_in(path: &str) -> Error {
    Error::failed(format!("{path} is not a built-in file"))
}

/// Unwraps a value that config validation guarantees. `None` is a bug in that validation, and
/// becomes an error that quotes `rule`, a phrase that states the guarantee.
pub(crate) fn promised<T>(value: Option<T>, rule: &str) -> Result<T> {
    value.ok_or_else(|| Error::failed(format!("the config does not meet this requirement: {rule}")))
}
