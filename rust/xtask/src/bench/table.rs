//! Writes Markdown tables.

/// A table with its first column to the left, and its figures to the right.
pub fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| format!("| {} |\n", cells.join(" | "));
    let rule = std::array::from_fn(|column| if column == 0 { "---" } else { "---:" }.to_owned());
    [headings.map(str::to_owned), rule].into_iter().chain(rows).map(line).collect()
}
