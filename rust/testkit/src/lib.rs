//! Runs a whole match, server and clients, in seeded virtual time.
