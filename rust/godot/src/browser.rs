//! Finds servers.
