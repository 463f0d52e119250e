//! The `asset!` macro, which declares an asset that a graph has only one of, and helpers for the
//! functions that generate assets.

use super::plan::Plan;
use asset_graph::{Error, Result};

/// A parent asset that can be made from the plan alone, so that `asset!` needs only its type.
pub(crate) trait FromPlan {
    fn from_plan(plan: &Plan) -> Self;
}

/// Declares an asset as a unit struct, by the function that generates it from its parents:
///
/// ```text
/// asset!(Type = "name", function(parent: Parent, other: Other = |plan| expression) -> Output);
/// asset!(Type as IDENTITY = "name", function() -> Output);
/// ```
///
/// The function gets a reference to each parent's output, and returns `Result<Output>`. A parent
/// that is not [`FromPlan`] needs the expression that makes it. The asset is derived, unless `as`
/// names another `Kind`. It joins a graph as some asset's parent, or through `register!`.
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

/// Returns the text of a script or a unit that is embedded from `assets/nodes`.
pub(crate) fn node_file(path: &str) -> Result<&'static str> {
    embedded::node_file(path).ok_or_else(|| not_built_in(path))
}

/// Returns the name and the text of each file that is embedded from a folder of `assets/nodes`.
pub(crate) fn node_files(folder: &str) -> Result<Vec<(&'static str, &'static str)>> {
    embedded::node_files(folder).ok_or_else(|| not_built_in(folder))
}

fn not_built_in(path: &str) -> Error {
    Error::failed(format!("{path} is not built in"))
}

/// Unwraps a value that the config's rules guarantee. A missing one is a bug in those rules, so it
/// becomes an error that names the `rule`, and never an empty string.
pub(crate) fn promised<T>(value: Option<T>, rule: &str) -> Result<T> {
    value.ok_or_else(|| Error::failed(format!("the config breaks the rule that {rule}")))
}
