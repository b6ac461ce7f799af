//! Finds what cannot work on the server thread.
