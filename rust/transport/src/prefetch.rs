//! Asks the processor for memory ahead of its use. Each tick finds the caches cold.

/// Asks for the line in which a value starts.
pub(crate) fn prefetch<T>(value: &T) {
    prefetch_index::prefetch_index(std::slice::from_ref(value), 0);
}
