//! Finds the largest set of nodes that can all reach one another on foot. Drops are one-way, so pits and the tops of
//! crates are outside it.

use super::Node;

/// Kosaraju's algorithm for strongly connected components.
pub(super) fn mark_main_region(nodes: &mut [Node]) {
    let mut sources = vec![Vec::new(); nodes.len()];
    for (from, node) in nodes.iter().enumerate() {
        node.walks().for_each(|to| sources[usize::from(to)].push(from));
    }
    let mut claimed = vec![false; nodes.len()];
    let mut largest = Vec::new();
    for root in finishing_order(nodes).into_iter().rev() {
        if std::mem::replace(&mut claimed[root], true) {
            continue;
        }
        let (mut region, mut next) = (vec![root], 0);
        while let Some(&member) = region.get(next) {
            region.extend(sources[member].iter().filter(|&&source| !std::mem::replace(&mut claimed[source], true)));
            next += 1;
        }
        if region.len() > largest.len() {
            largest = region;
        }
    }
    for member in largest {
        nodes[member].in_main_region = true;
    }
}

/// The order in which a depth-first search leaves the nodes.
fn finishing_order(nodes: &[Node]) -> Vec<usize> {
    let mut seen = vec![false; nodes.len()];
    let (mut order, mut trail) = (Vec::with_capacity(nodes.len()), Vec::new());
    for root in 0..nodes.len() {
        if !std::mem::replace(&mut seen[root], true) {
            trail.push(root);
        }
        while let Some(&at) = trail.last() {
            match nodes[at].walks().map(usize::from).find(|&to| !seen[to]) {
                Some(to) => {
                    seen[to] = true;
                    trail.push(to);
                }
                None => order.extend(trail.pop()),
            }
        }
    }
    order
}
