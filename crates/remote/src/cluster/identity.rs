//! Makes sure that a kubeconfig leads to the install directory's own cluster, before a command
//! changes anything.

use super::{
    Api, ApiError, Error, Kind, Step, Watch,
    objects::{ClusterVersion, shown},
    printable,
    watch::{Goal, Progress},
};
use k8s_openapi::api::core::v1::ConfigMap;
use x509_parser::parse_x509_certificate;

/// The ConfigMap in which the controller manager publishes the cluster's CA, in every namespace.
const ROOT_CA: &str = "kube-root-ca.crt";
const OTHER_CA: &str = "it does not use the install directory's CA";

/// What tells an install directory's cluster from any other.
pub enum Identity {
    /// A kubeadm cluster's CA certificate, as PEM.
    Ca(String),
    /// An OpenShift cluster's ID.
    ClusterId(String),
}

impl Watch<'_> {
    /// Waits until the cluster shows its CA or its ID, and fails with [`Kind::Refused`] unless that
    /// is `identity`.
    pub fn verify_cluster(&self, identity: &Identity) -> Result<(), Error> {
        let goal = Goal {
            step: Step::Api,
            what: &format!("the cluster at {} to identify itself", self.api.server()),
            kind: Kind::Install,
            failure: "cannot tell whether this cluster belongs to the install directory",
            fix: "check the current context in the --kubeconfig file",
        };
        let difference = self.until(&goal, || self.difference(identity).map(Progress::Done))?;
        difference.map_or(Ok(()), |why| Err(self.api.other_cluster(&why)))
    }

    /// Returns how the cluster differs from `identity`, or `None` if it does not.
    fn difference(&self, identity: &Identity) -> Result<Option<String>, ApiError> {
        Ok(match identity {
            Identity::Ca(pem) => (!self.api.has_ca(pem)?).then(|| OTHER_CA.into()),
            Identity::ClusterId(own) => {
                let version: ClusterVersion = self.api.get(None, "version")?;
                version.other_id(own)
            }
        })
    }
}

impl ClusterVersion {
    /// Returns a phrase that gives both IDs, or `None` if the cluster's ID is `own`.
    pub(super) fn other_id(&self, own: &str) -> Option<String> {
        let id = printable(shown(&self.spec.cluster_id));
        (id != own).then(|| format!("its ID is \"{id}\", but metadata.json has \"{own}\""))
    }
}

impl Api {
    /// Fails with [`Kind::Refused`] unless the kubeadm cluster has the CA in `ca_pem`.
    pub(crate) fn verify_cluster(&self, ca_pem: &str) -> Result<(), Error> {
        match self.has_ca(ca_pem) {
            Ok(true) => Ok(()),
            Ok(false) | Err(ApiError::NotFound(_)) => Err(self.other_cluster(OTHER_CA)),
            Err(error) => Err(self.error("read the cluster's CA", error)),
        }
    }

    /// Returns whether the cluster's CA has the key of the first certificate in `ca_pem`. Any
    /// further ones are its issuers, which other clusters may share.
    ///
    /// That CA has usually signed the API server's certificate. If the server has a certificate of
    /// the user's own, or is behind a gateway, the cluster is asked for its CA.
    fn has_ca(&self, ca_pem: &str) -> Result<bool, ApiError> {
        let own = certificates_in(ca_pem.as_bytes());
        let Some(Ok((_, ca))) = own.first().map(|der| parse_x509_certificate(der)) else {
            return Ok(false);
        };
        self.call(|client| async move { client.apiserver_version().await })?;
        let served = self.served_certificate().unwrap_or_default();
        if parse_x509_certificate(&served)
            .is_ok_and(|(_, served)| served.verify_signature(Some(ca.public_key())).is_ok())
        {
            return Ok(true);
        }
        let published: ConfigMap = self.get(Some("kube-system"), ROOT_CA)?;
        let bundle = published.data.unwrap_or_default().remove("ca.crt");
        let bundle = certificates_in(bundle.unwrap_or_default().as_bytes());
        let mut parsed = bundle.iter().flat_map(|der| parse_x509_certificate(der));
        Ok(parsed.any(|(_, other)| other.public_key().raw == ca.public_key().raw))
    }

    /// Returns the error for a cluster that is not this directory's. `why` says how that shows.
    pub(super) fn other_cluster(&self, why: &str) -> Error {
        let problem = format!(
            "the cluster at {} does not belong to this install directory: {why}",
            self.server()
        );
        let fix = format!(
            "check --dir, and the current context of {}",
            self.kubeconfig().path.display()
        );
        Error::new(Kind::Refused, problem, fix)
    }
}

/// Returns the certificates in PEM text, as DER. Text that is not PEM has none.
pub(super) fn certificates_in(text: &[u8]) -> Vec<Vec<u8>> {
    let blocks = pem::parse_many(text).unwrap_or_default().into_iter();
    let certificates = blocks.filter(|block| block.tag() == "CERTIFICATE");
    certificates.map(pem::Pem::into_contents).collect()
}
