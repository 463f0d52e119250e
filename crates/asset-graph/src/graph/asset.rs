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

/// One step of a build, which generates an output from the outputs of its parents (the assets that
/// it depends on). Each instance is a node in the graph, so one type can give many nodes, such as
/// one per host.
///
/// By default the output is cached until the asset's fields, a parent's output or the program's
/// build changes, so `generate` must read nothing else. [`Asset::KIND`] selects another rule.
pub trait Asset: Hash + Send + Sync + Sized + 'static {
    /// The program's input, such as its config, from which assets choose their parents. It is the
    /// type of the value passed to [`Graph::plan`](crate::Graph::plan).
    type Plan: 'static;
    /// The type that the asset generates. An output of [`Files`](crate::Files) is merged with the
    /// user's edits, and written to the directory.
    type Output: Hash + Send + Sync + 'static;
    /// The assets whose outputs this asset reads.
    type Parents: Parents<Self::Plan>;

    /// The rule for when the asset is generated again, and whether its output is stored.
    const KIND: Kind<Self::Output> = Kind::DERIVED;

    /// Returns the asset's unique name. Its entries in the cache and the secrets file are stored
    /// under this name, so the name must not change between releases.
    fn name(&self) -> String;
    /// Returns the assets that this asset depends on. `plan` is the program's input, such as its
    /// config.
    fn parents(&self, plan: &Self::Plan) -> Self::Parents;
    /// Makes the output from the parents' outputs.
    fn generate(&self, parents: Values<'_, Self>) -> Result<Self::Output>;

    /// Returns why the output stored by an earlier run (`_kept`) must be generated again, such as a
    /// certificate that expires soon, or `None` to reuse it. Only called for [`Kind::RENEWABLE`].
    fn renewal(&self, _kept: &Self::Output, _parents: Values<'_, Self>) -> Option<String> {
        None
    }

    /// Splits `_output` into named parts, such as config fields, and adds them to `_parts`. A later
    /// run can then report which parts have changed.
    fn name_parts(&self, _output: &Self::Output, _parts: &mut Parts) {}
}

/// The hashes of the named parts of an asset's output, such as the fields of a config. Comparing
/// them between runs shows which parts have changed.
#[derive(Default)]
pub struct Parts(BTreeMap<String, Fingerprint>);

impl Parts {
    /// Records the hash of `value` under `name`, so that a later run can tell whether it has
    /// changed.
    pub fn add(&mut self, name: impl Into<String>, value: &impl Hash) {
        self.0.insert(name.into(), Fingerprint::of(value));
    }
}

/// The argument of [`Asset::generate`]: references to the outputs of `A`'s parents, arranged like
/// [`Asset::Parents`]. A tuple of parents gives a tuple of references, and so on.
pub type Values<'a, A> = <<A as Asset>::Parents as Parents<<A as Asset>::Plan>>::Values<'a>;

/// The rule for when an asset is generated again, and whether its output, of type `T`, is stored in
/// the secrets file.
pub struct Kind<T> {
    pub(crate) lifecycle: Lifecycle,
    /// The JSON conversions for an output that is stored in the secrets file, or `None` if the
    /// output is not stored there.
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
    /// The default: the asset's output is cached, and is generated again when the asset's fields, a
    /// parent's output or the program's build has changed.
    pub const DERIVED: Self = Self {
        lifecycle: Lifecycle::Derived,
        codec: None,
    };
}

impl<T: Serialize + DeserializeOwned> Kind<T> {
    /// The serde functions that convert an output to and from its JSON entry in the secrets file.
    const CODEC: Option<Codec<T>> = Some(Codec {
        save: |output| serde_json::to_value(output),
        load: |saved| T::deserialize(saved),
    });

    /// For keys and IDs: the output is stored in the secrets file and reused by later runs, until
    /// the user rotates it. `state/lock.json` records its hash, to detect a wrong secrets file.
    pub const IDENTITY: Self = Self {
        lifecycle: Lifecycle::Identity,
        codec: Self::CODEC,
    };
    /// For things that expire, such as certificates: the output is stored in the secrets file and
    /// reused, until [`Asset::renewal`] gives a reason, it is rotated, or its entry is damaged.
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

/// An asset that has been added to the graph, together with the graph nodes of its parents.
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
