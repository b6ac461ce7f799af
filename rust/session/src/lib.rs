//! The server and the client, as state machines with no sockets, threads or wall clock.
