use crate::{Error, Parents, Result, hash::Fingerprint, parents::Source};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::{any::Any, collections::BTreeMap, hash::Hash};

/// One thing that can be generated. An asset is a value, so one type may have many nodes in a graph.
///
/// The fingerprint covers the asset's own value and its parents' outputs, so `generate` must read nothing else,
/// unless the asset is of the kind [`Kind::INPUT`].
pub trait Asset: Hash + Send + Sync + Sized + 'static {
    /// What the graph is planned from.
    type Plan: 'static;
    /// What it generates. [`Files`](crate::Files) are written, and merged with edits.
    type Output: Hash + Send + Sync + 'static;
    /// The assets whose outputs it reads.
    type Parents: Parents<Self::Plan>;

    /// When it is generated.
    const KIND: Kind<Self::Output> = Kind::DERIVED;

    /// Keys the state on disk, so it must never change.
    fn name(&self) -> String;
    /// Chooses the parents.
    fn parents(&self, plan: &Self::Plan) -> Self::Parents;
    /// Makes the output.
    fn generate(&self, parents: Values<'_, Self>) -> Result<Self::Output>;

    /// For [`Kind::RENEWABLE`]: why the kept output will no longer do, if so.
    fn renewal(&self, _kept: &Self::Output, _parents: Values<'_, Self>) -> Option<String> {
        None
    }

    /// Names the parts of an output, so that a run can say which of them changed.
    fn name_parts(&self, _output: &Self::Output, _parts: &mut Parts) {}
}

/// The named parts of an output. Only their fingerprints are kept.
#[derive(Default)]
pub struct Parts(BTreeMap<String, Fingerprint>);

impl Parts {
    /// Adds a part.
    pub fn add(&mut self, name: impl Into<String>, value: &impl Hash) {
        self.0.insert(name.into(), Fingerprint::of(value));
    }
}

/// References to the outputs of an asset's parents, in the shape in which it declared them.
pub type Values<'a, A> = <<A as Asset>::Parents as Parents<<A as Asset>::Plan>>::Values<'a>;

/// When an asset is generated.
pub struct Kind<T> {
    pub(crate) role: Role,
    codec: Option<Codec<T>>,
}

struct Codec<T> {
    save: fn(&T) -> serde_json::Result<Value>,
    load: fn(&Value) -> serde_json::Result<T>,
}

/// In the order in which ready assets are started: inputs fail fast, and the identity is slow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Input,
    Identity,
    Renewable,
    Derived,
}

impl Role {
    /// Whether the output is kept in the secrets file.
    pub(crate) fn is_kept(self) -> bool {
        matches!(self, Self::Identity | Self::Renewable)
    }
}

impl<T> Kind<T> {
    /// On every run.
    pub const INPUT: Self = Self {
        role: Role::Input,
        codec: None,
    };
    /// When the asset, a parent's output or the program has changed.
    pub const DERIVED: Self = Self {
        role: Role::Derived,
        codec: None,
    };
}

impl<T: Serialize + DeserializeOwned> Kind<T> {
    const CODEC: Option<Codec<T>> = Some(Codec {
        save: |output| serde_json::to_value(output),
        load: |saved| T::deserialize(saved),
    });

    /// Once. It is then kept in the secrets file, and the lock holds its fingerprint.
    pub const IDENTITY: Self = Self {
        role: Role::Identity,
        codec: Self::CODEC,
    };
    /// Kept in the secrets file until [`Asset::renewal`] gives a reason.
    pub const RENEWABLE: Self = Self {
        role: Role::Renewable,
        codec: Self::CODEC,
    };
}

pub(crate) type AnyOutput = Box<dyn Any + Send + Sync>;

/// An asset with its parents resolved and its types erased.
pub(crate) trait Job: Send + Sync {
    fn generate(&self, source: &dyn Source) -> Result<AnyOutput>;
    fn renewal(&self, kept: &AnyOutput, source: &dyn Source) -> Result<Option<String>>;
    fn fingerprint(&self, output: &AnyOutput) -> Result<Fingerprint>;
    fn parts(&self, output: &AnyOutput) -> Result<BTreeMap<String, Fingerprint>>;
    fn save(&self, output: &AnyOutput) -> Result<Value>;
    fn load(&self, saved: &Value) -> Option<AnyOutput>;
}

pub(crate) struct Planned<A: Asset> {
    pub(crate) asset: A,
    pub(crate) parents: <A::Parents as Parents<A::Plan>>::Handle,
}

pub(crate) fn downcast<T: 'static>(output: &AnyOutput) -> Result<&T> {
    output
        .downcast_ref()
        .ok_or_else(|| Error::failed(format!("an output is not a {}", std::any::type_name::<T>())))
}

impl<A: Asset> Job for Planned<A> {
    fn generate(&self, source: &dyn Source) -> Result<AnyOutput> {
        Ok(Box::new(
            self.asset
                .generate(A::Parents::values(&self.parents, source)?)?,
        ))
    }

    fn renewal(&self, kept: &AnyOutput, source: &dyn Source) -> Result<Option<String>> {
        Ok(self
            .asset
            .renewal(downcast(kept)?, A::Parents::values(&self.parents, source)?))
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
