//! The [`Asset`] trait, which a program implements for each thing that it generates.

use crate::{
    error::{Error, Result},
    fingerprint::Fingerprint,
    graph::{
        dag::{Vertex, Work},
        job::{AnyOutput, Job, Lifecycle, Outputs, downcast},
        parents::Parents,
        planner::Planner,
    },
};
use petgraph::graph::NodeIndex;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::{any::type_name, collections::BTreeMap, hash::Hash};

/// One thing that can be generated. An asset is a value, so one type may have many nodes in a
/// graph.
///
/// An asset is generated again only if its value or a parent's output has changed. So `generate`
/// must read nothing else, unless the asset is of the kind [`Kind::INPUT`].
pub trait Asset: Hash + Send + Sync + Sized + 'static {
    /// The type that the graph is planned from, such as a program's config.
    type Plan: 'static;
    /// The type that the asset generates. An output of [`Files`](crate::Files) is merged with the
    /// user's edits, and written to the directory.
    type Output: Hash + Send + Sync + 'static;
    /// The assets whose outputs this asset reads.
    type Parents: Parents<Self::Plan>;

    /// The rule for when the asset is generated.
    const KIND: Kind<Self::Output> = Kind::DERIVED;

    /// Returns the asset's unique name. The state on disk is stored under it, so it must never
    /// change.
    fn name(&self) -> String;
    /// Returns the assets that this one depends on under `plan`.
    fn parents(&self, plan: &Self::Plan) -> Self::Parents;
    /// Makes the output from the parents' outputs.
    fn generate(&self, parents: Values<'_, Self>) -> Result<Self::Output>;

    /// Returns the reason to replace the kept output, or `None` to keep it. It is called only for
    /// an asset of the kind [`Kind::RENEWABLE`].
    fn renewal(&self, _kept: &Self::Output, _parents: Values<'_, Self>) -> Option<String> {
        None
    }

    /// Names the parts of an output, so that a run can say which of them changed.
    fn name_parts(&self, _output: &Self::Output, _parts: &mut Parts) {}
}

/// The named parts of an output, such as the fields of a config. Only their fingerprints are kept.
#[derive(Default)]
pub struct Parts(BTreeMap<String, Fingerprint>);

impl Parts {
    /// Records `value` as the part called `name`.
    pub fn add(&mut self, name: impl Into<String>, value: &impl Hash) {
        self.0.insert(name.into(), Fingerprint::of(value));
    }
}

/// References to the outputs of an asset's parents, in the shape in which it declared them.
pub type Values<'a, A> = <<A as Asset>::Parents as Parents<<A as Asset>::Plan>>::Values<'a>;

/// The rule for when an asset with the output `T` is generated.
pub struct Kind<T> {
    pub(crate) lifecycle: Lifecycle,
    /// The conversions for an output that is kept in the secrets file, or `None` for any other.
    codec: Option<Codec<T>>,
}

/// The functions that convert an output to its entry in the secrets file, and back.
struct Codec<T> {
    save: fn(&T) -> serde_json::Result<Value>,
    load: fn(&Value) -> serde_json::Result<T>,
}

impl<T> Kind<T> {
    /// The asset is generated on every run, and so may read files, the clock or the environment.
    pub const INPUT: Self = Self {
        lifecycle: Lifecycle::Input,
        codec: None,
    };
    /// The asset is generated when its value, a parent's output or the program has changed.
    pub const DERIVED: Self = Self {
        lifecycle: Lifecycle::Derived,
        codec: None,
    };
}

impl<T: Serialize + DeserializeOwned> Kind<T> {
    /// The conversions of a kept output, through serde.
    const CODEC: Option<Codec<T>> = Some(Codec {
        save: |output| serde_json::to_value(output),
        load: |saved| T::deserialize(saved),
    });

    /// The asset is generated once. Its output is then kept in the secrets file, and the lock holds
    /// its fingerprint.
    pub const IDENTITY: Self = Self {
        lifecycle: Lifecycle::Identity,
        codec: Self::CODEC,
    };
    /// The asset's output is kept in the secrets file, and is generated again when
    /// [`Asset::renewal`] gives a reason.
    pub const RENEWABLE: Self = Self {
        lifecycle: Lifecycle::Renewable,
        codec: Self::CODEC,
    };
}

impl<A: Asset> Parents<A::Plan> for A {
    type Values<'a> = &'a A::Output;
    type Handle = NodeIndex;

    fn plan(self, planner: &mut Planner) -> Result<NodeIndex> {
        let name = self.name();
        let plan = planner
            .plan()
            .ok_or_else(|| Error::failed(format!("{name} belongs to another kind of plan")))?;
        let vertex = Vertex {
            name,
            lifecycle: A::KIND.lifecycle,
            value_fingerprint: Fingerprint::of(&self),
            type_name: type_name::<A>(),
            work: Work::Unplanned,
        };
        planner.add_asset(vertex, |planner| {
            let parents = self.parents(plan).plan(planner)?;
            Ok(Box::new(Planned {
                asset: self,
                parents,
            }))
        })
    }

    fn values<'a>(node: &NodeIndex, outputs: &'a dyn Outputs) -> Result<&'a A::Output> {
        downcast(outputs.output(*node)?)
    }
}

/// An asset with the nodes of its parents.
struct Planned<A: Asset> {
    asset: A,
    parents: <A::Parents as Parents<A::Plan>>::Handle,
}

impl<A: Asset> Job for Planned<A> {
    fn generate(&self, outputs: &dyn Outputs) -> Result<AnyOutput> {
        Ok(Box::new(
            self.asset
                .generate(A::Parents::values(&self.parents, outputs)?)?,
        ))
    }

    fn renewal(&self, kept: &AnyOutput, outputs: &dyn Outputs) -> Result<Option<String>> {
        Ok(self
            .asset
            .renewal(downcast(kept)?, A::Parents::values(&self.parents, outputs)?))
    }

    fn fingerprint(&self, output: &AnyOutput) -> Result<Fingerprint> {
        downcast::<A::Output>(output).map(Fingerprint::of)
    }

    fn parts(&self, output: &AnyOutput) -> Result<BTreeMap<String, Fingerprint>> {
        let mut parts = Parts::default();
        self.asset.name_parts(downcast(output)?, &mut parts);
        Ok(parts.0)
    }

    fn save(&self, output: &AnyOutput) -> Result<Value> {
        let codec = A::KIND
            .codec
            .ok_or_else(|| Error::failed(format!("{} is not kept", self.asset.name())))?;
        (codec.save)(downcast(output)?).map_err(Error::failed)
    }

    fn load(&self, saved: &Value) -> Option<AnyOutput> {
        Some(Box::new((A::KIND.codec?.load)(saved).ok()?))
    }
}
