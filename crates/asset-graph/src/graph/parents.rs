//! The shapes in which an asset can declare its parents.

use crate::{
    error::Result,
    graph::{
        dag::Work,
        files::{FolderEdits, Listing},
        job::{Outputs, downcast},
        planner::Planner,
    },
};
use petgraph::graph::NodeIndex;
use std::marker::PhantomData;

/// The dependencies of an asset: another asset, [`Added`], [`Edited`], a [`Group`], or a tuple, `Option` or
/// `Vec` of these.
pub trait Parents<Plan> {
    /// References to the parents' outputs, in the same shape as the parents.
    type Values<'a>;
    /// The parents' nodes in the graph, in the same shape as the parents.
    #[doc(hidden)]
    type Handle: Send + Sync + 'static;
    /// Adds the parents to the graph, and returns their nodes.
    #[doc(hidden)]
    fn plan(self, planner: &mut Planner) -> Result<Self::Handle>;
    /// Looks up the outputs of the nodes in `handle`.
    #[doc(hidden)]
    fn values<'a>(handle: &Self::Handle, outputs: &'a dyn Outputs) -> Result<Self::Values<'a>>;
}

/// A parent that stands for every asset registered under one name. All must have the output `T`.
pub struct Group<T>(&'static str, PhantomData<T>);

impl<T> Group<T> {
    /// Returns the group to which [`register!`](crate::register) adds assets under `name`.
    pub fn named(name: &'static str) -> Self {
        Self(name, PhantomData)
    }
}

impl<Plan, T: 'static> Parents<Plan> for Group<T> {
    type Values<'a> = Vec<&'a T>;
    type Handle = Vec<NodeIndex>;

    fn plan(self, planner: &mut Planner) -> Result<Self::Handle> {
        planner.add_group(self.0)
    }

    fn values<'a>(nodes: &Self::Handle, outputs: &'a dyn Outputs) -> Result<Vec<&'a T>> {
        nodes
            .iter()
            .map(|node| downcast(outputs.output(*node)?))
            .collect()
    }
}

/// A parent that lists the files that the user has added to the named folder. A generated file that
/// the user deletes from such a folder stays deleted.
pub struct Added(pub &'static str);

impl<Plan> Parents<Plan> for Added {
    type Values<'a> = &'a Listing;
    type Handle = NodeIndex;

    fn plan(self, planner: &mut Planner) -> Result<NodeIndex> {
        planner.add_folder_input(format!("added/{}", self.0), Work::Listing(self.0))
    }

    fn values<'a>(node: &NodeIndex, outputs: &'a dyn Outputs) -> Result<&'a Listing> {
        downcast(outputs.output(*node)?)
    }
}

/// A parent that tells which generated files in the named folder the user has edited or deleted.
/// An asset needs it only if those edits decide what it generates.
pub struct Edited(pub &'static str);

impl<Plan> Parents<Plan> for Edited {
    type Values<'a> = &'a FolderEdits;
    type Handle = NodeIndex;

    fn plan(self, planner: &mut Planner) -> Result<NodeIndex> {
        planner.add_folder_input(format!("edited/{}", self.0), Work::Edits(self.0))
    }

    fn values<'a>(node: &NodeIndex, outputs: &'a dyn Outputs) -> Result<&'a FolderEdits> {
        downcast(outputs.output(*node)?)
    }
}

/// Implements [`Parents`] for containers of parents. The two functions of each collect an iterator
/// of results into the container.
macro_rules! containers {
    ($($container:ident: $plan:expr, $values:expr;)*) => {$(
        impl<Plan, T: Parents<Plan>> Parents<Plan> for $container<T> {
            type Values<'a> = $container<T::Values<'a>>;
            type Handle = $container<T::Handle>;

            fn plan(self, planner: &mut Planner) -> Result<Self::Handle> {
                $plan(self.into_iter().map(|parent| parent.plan(planner)))
            }

            fn values<'a>(handle: &Self::Handle, outputs: &'a dyn Outputs) -> Result<Self::Values<'a>> {
                $values(handle.iter().map(|parent| T::values(parent, outputs)))
            }
        }
    )*};
}

/// Collects an iterator of at most one result into an `Option`.
fn at_most_one<T>(mut results: impl Iterator<Item = Result<T>>) -> Result<Option<T>> {
    results.next().transpose()
}

containers! {
    Option: at_most_one, at_most_one;
    Vec: Iterator::collect, Iterator::collect;
}

/// Implements [`Parents`] for tuples of parents.
macro_rules! tuples {
    ($(($($parent:ident $index:tt),*))*) => {$(
        impl<Plan, $($parent: Parents<Plan>),*> Parents<Plan> for ($($parent,)*) {
            type Values<'a> = ($($parent::Values<'a>,)*);
            type Handle = ($($parent::Handle,)*);

            fn plan(self, _planner: &mut Planner) -> Result<Self::Handle> {
                Ok(($(self.$index.plan(_planner)?,)*))
            }

            fn values<'a>(_handle: &Self::Handle, _outputs: &'a dyn Outputs) -> Result<Self::Values<'a>> {
                Ok(($($parent::values(&_handle.$index, _outputs)?,)*))
            }
        }
    )*};
}

tuples! {
    ()
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
}
