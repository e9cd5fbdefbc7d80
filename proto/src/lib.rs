//! The gRPC contract between a coordinator and its workers, and its transport security.

mod access;
mod connect;
mod identity;
mod secret;

pub use access::{Access, Phase};
pub use connect::{Client, ConnectError, connect};
pub use identity::Identity;
pub use secret::write_owner_only;

/// The messages and services of `statemill.proto`.
pub mod wire {
    tonic::include_proto!("statemill.v1");
}

/// Neither side reads a longer message.
pub const MAX_MESSAGE_BYTES: usize = 256 << 20;

impl From<wire::from_worker::Message> for wire::FromWorker {
    fn from(message: wire::from_worker::Message) -> Self {
        Self { message: Some(message) }
    }
}

impl From<wire::to_worker::Message> for wire::ToWorker {
    fn from(message: wire::to_worker::Message) -> Self {
        Self { message: Some(message) }
    }
}
