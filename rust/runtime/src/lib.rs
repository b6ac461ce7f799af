//! The threads that join sessions to transports and to real time.
