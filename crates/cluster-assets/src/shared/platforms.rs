//! The parts of the generated files that depend on the platform: AWS, vSphere, bare metal and so
//! on.
//!
//! Each platform is a module that declares its section of the config as a struct, and implements
//! the traits of [`interface`] for that struct. Other code gets the config's platform from
//! [`registry::platform`].

#[macro_use]
pub(crate) mod registry;

pub(crate) mod assets;
pub(crate) mod cloud;
mod common;
pub(crate) mod credentials;
pub(crate) mod facts;
mod gcfg;
mod ibm;
pub(crate) mod interface;
mod lenient;
pub(crate) mod machines;
mod on_premises;
mod user_dns;

// The platforms. Each registers itself with `platform!`.
mod aws;
mod azure;
mod baremetal;
mod external;
mod gcp;
mod ibmcloud;
mod none;
mod nutanix;
mod openstack;
mod ovirt;
mod powervs;
mod vsphere;
