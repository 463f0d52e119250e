//! Compares the objects of `manifests/` with the cluster's, and applies those that differ.
//!
//! Both use server-side apply. No function here deletes an object, and no message holds a value
//! from one.

mod applied_list;
mod apply;
mod body;
mod catalog;
mod compare;
mod difference;
mod failure;
mod id;
mod target;

pub(crate) use apply::apply;
pub(crate) use compare::compare;
pub use id::ObjectId;

/// The field manager of `kubectl apply --server-side`, with which the first node applied the
/// objects. Only under the same name does a field that has left a file leave the object too.
const FIELD_MANAGER: &str = "kubectl";

/// An object that is not the same in the install directory and in the cluster.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ObjectChange {
    /// The object's kind and name.
    pub id: ObjectId,
    /// The object's file in the install directory. It is empty for a removed object.
    pub file: String,
    /// How the cluster's object differs from the file.
    pub state: ObjectState,
}

/// How an object in the cluster differs from its file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ObjectState {
    /// The cluster does not have the object.
    Absent,
    /// Applying the file would change the fields with these paths. The list is empty if the object
    /// cannot be read until other objects have been applied.
    Differs(Vec<String>),
    /// The cluster would refuse the file, for this reason.
    Rejected(String),
    /// The object has left the install directory, and still exists in the cluster.
    Removed,
}
