//! Shorthand for the many assets of which a graph has just one.

use crate::Plan;
use asset_graph::{Error, Result};

/// A parent that the plan alone determines.
pub(crate) trait FromPlan {
    fn from_plan(plan: &Plan) -> Self;
}

/// Declares a derived asset by its type, its name, and the function that generates it from its parents.
///
/// A parent is a [`FromPlan`] type, or any type followed by `= |plan| expression`.
macro_rules! asset {
    (
        $(#[$attribute:meta])*
        $type:ident $(as $kind:ident)? = $name:expr, $generate:ident($($parent:ident: $parent_type:ty $(= $choose:expr)?),* $(,)?) -> $output:ty
    ) => {
        $(#[$attribute])*
        #[derive(Hash)]
        pub(crate) struct $type;

        impl crate::declare::FromPlan for $type {
            fn from_plan(_: &crate::Plan) -> Self {
                Self
            }
        }

        impl asset_graph::Asset for $type {
            type Plan = crate::Plan;
            type Output = $output;
            type Parents = ($($parent_type,)*);
            $(const KIND: asset_graph::Kind<$output> = asset_graph::Kind::$kind;)?

            fn name(&self) -> String {
                $name.into()
            }

            #[allow(clippy::unused_unit, reason = "an asset may have no parents")]
            fn parents(&self, _plan: &crate::Plan) -> Self::Parents {
                ($(asset!(@parent _plan, $parent_type $(, $choose)?),)*)
            }

            fn generate(&self, ($($parent,)*): asset_graph::Values<'_, Self>) -> asset_graph::Result<$output> {
                $generate($($parent),*)
            }
        }
    };
    (@parent $plan:ident, $type:ty) => { <$type as crate::declare::FromPlan>::from_plan($plan) };
    (@parent $plan:ident, $type:ty, $choose:expr) => { crate::declare::choose::<$type>($plan, $choose) };
}

pub(crate) fn choose<T>(plan: &Plan, choose: impl FnOnce(&Plan) -> T) -> T {
    choose(plan)
}

/// A script or unit from `assets/nodes`.
pub(crate) fn node_file(path: &str) -> Result<&'static str> {
    embedded::node_file(path).ok_or_else(|| Error::Failed(format!("{path} is not built in")))
}

pub(crate) fn to_yaml(value: &impl serde::Serialize) -> Result<String> {
    yaml::to_string(value).map_err(Error::failed)
}
