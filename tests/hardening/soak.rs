//! 26 minutes of the soak in virtual time.

use std::time::Duration;

use crate::simulated::soak;

#[test]
fn field_fault_memory_levels_off_with_players_joining_and_leaving() {
    assert_eq!(soak(Duration::ZERO, |_| {}), Ok(()));
}

#[test]
fn a_leak_of_a_few_bytes_a_tick_is_noticed() {
    let outcome = soak(Duration::ZERO, |server| std::mem::forget(std::hint::black_box(Box::new([server.now(); 2]))));
    assert!(outcome.as_ref().is_err_and(|problem| problem.contains("the heap grew")), "{outcome:?}");
}
