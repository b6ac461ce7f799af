//! Carries packets between machines: loopback, ENet, their mix, and the link simulator.
