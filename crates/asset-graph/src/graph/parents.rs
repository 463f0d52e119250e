//! The types with which an asset can declare its parents, the assets that it depends on.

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

/// The dependencies of an asset: another asset, [`Added`], [`Edited`], a [`Group`], or a tuple,
/// `Option` or `Vec` of these.
pub trait Parents<Plan> {
    /// References to the parents' outputs, arranged like the parents: a tuple of parents gives a
    /// tuple of references, and so on.
    type Values<'a>;
    /// The parents' node indexes in the graph, arranged like the parents: a tuple of parents gives
    /// a tuple of indexes, and so on.
    #[doc(hidden)]
    type Handle: Send + Sync + 'static;
    /// Adds the parents to the graph, and returns their nodes.
    #[doc(hidden)]
    fn plan(self, planner: &mut Planner) -> Result<Self::Handle>;
    /// Returns the outputs of the parents whose graph nodes are in `handle`, read from `outputs`.
    #[doc(hidden)]
    fn values<'a>(handle: &Self::Handle, outputs: &'a dyn Outputs) -> Result<Self::Values<'a>>;
}

/// A dependency on all assets that [`register!`](crate::register) has added to the named group.
/// Each of them must have the output type `T`.
pub struct Group<T>(&'static str, PhantomData<T>);

impl<T> Group<T> {
    /// Returns a dependency on all assets that [`register!`](crate::register) adds to the group
    /// `name`.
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

/// A dependency on the files that the user has added to the named folder. Declaring it also means
/// that a generated file that the user deletes from that folder stays deleted.
pub struct Added(pub &'static str);

impl Added {
    /// Returns the name of the folder's node in the graph.
    pub fn name(&self) -> String {
        format!("added/{}", self.0)
    }
}

impl<Plan> Parents<Plan> for Added {
    type Values<'a> = &'a Listing;
    type Handle = NodeIndex;

    fn plan(self, planner: &mut Planner) -> Result<NodeIndex> {
        planner.add_folder_input(self.name(), Work::Listing(self.0))
    }

    fn values<'a>(node: &NodeIndex, outputs: &'a dyn Outputs) -> Result<&'a Listing> {
        downcast(outputs.output(*node)?)
    }
}

/// A dependency on the user's edits and deletions of generated files in the named folder. An asset
/// needs it only if those edits decide what it generates.
pub struct Edited(pub &'static str);

impl<Plan> Parents<Plan> for Edited {
    type Values<'a> = &'a FolderEdits;
    type Handle = NodeIndex;

    fn plan(self, planner: &mut Planner) -> Result<NodeIndex> {
        let work = Work::Edits {
            folder: self.0,
            lists_unedited: true,
        };
        planner.add_folder_input(format!("edited/{}", self.0), work)
    }

    fn values<'a>(node: &NodeIndex, outputs: &'a dyn Outputs) -> Result<&'a FolderEdits> {
        downcast(outputs.output(*node)?)
    }
}

/// A dependency like [`Edited`] that leaves out the files which the user has not touched. An asset
/// that writes into that folder is then not generated again merely because its file now exists.
pub struct OnlyEdited(pub &'static str);

impl<Plan> Parents<Plan> for OnlyEdited {
    type Values<'a> = &'a FolderEdits;
    type Handle = NodeIndex;

    fn plan(self, planner: &mut Planner) -> Result<NodeIndex> {
        let work = Work::Edits {
            folder: self.0,
            lists_unedited: false,
        };
        planner.add_folder_input(format!("only-edited/{}", self.0), work)
    }

    fn values<'a>(node: &NodeIndex, outputs: &'a dyn Outputs) -> Result<&'a FolderEdits> {
        downcast(outputs.output(*node)?)
    }
}

/// Implements [`Parents`] for containers of parents, such as `Vec`. `$plan` and `$values` are
/// functions that collect an iterator of `Result`s into a `Result` of the container.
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
