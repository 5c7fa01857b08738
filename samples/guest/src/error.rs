//! What a driver can find wrong in guest memory.

/// Why words in guest memory could not be read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A packet is cut off, unknown or damaged.
    #[error("the packet at {address:#x} {cause}")]
    Packet {
        /// Where the packet starts.
        address: u64,
        /// What is wrong with it.
        cause: String,
    },
    /// A shader's header is missing or damaged.
    #[error("the shader at {address:#x} {cause}")]
    Shader {
        /// Where the header starts.
        address: u64,
        /// What is wrong with it.
        cause: String,
    },
}
