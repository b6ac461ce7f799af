//! Sorts what was gathered into the groups that are solved by themselves.

use crate::dynamics::Group;
use crate::gather::Findings;
use crate::node::{Node, Role};
use crate::patch::{Other, Patch};

/// The stepped bodies, their patches and their joints, each sorted by group.
#[derive(Default)]
pub(crate) struct Groups {
    /// For each node, one member that stands for its group.
    leaders: Vec<usize>,
    members: Vec<usize>,
    patches: Vec<usize>,
    links: Vec<usize>,
    /// The leader of each joint's group.
    link_leaders: Vec<usize>,
    batch_members: Vec<usize>,
    batch_patches: Vec<usize>,
}

impl Groups {
    fn leader_of(&mut self, mut node: usize) -> usize {
        while self.leaders[node] != node {
            self.leaders[node] = self.leaders[self.leaders[node]];
            node = self.leaders[node];
        }
        node
    }

    pub fn sort(&mut self, nodes: &[Node], found: &Findings) {
        let is_stepped = |node: &usize| nodes[*node].role == Role::Stepped;
        self.leaders.clear();
        self.leaders.extend(0..nodes.len());
        for &[a, b] in found.pairs.iter().filter(|pair| pair.iter().all(is_stepped)) {
            let (a, b) = (self.leader_of(a), self.leader_of(b));
            self.leaders[a] = b;
        }
        for node in 0..nodes.len() {
            self.leaders[node] = self.leader_of(node);
        }
        let leaders = &self.leaders;
        self.members.clear();
        self.members.extend((0..nodes.len()).filter(is_stepped));
        self.members.sort_unstable_by_key(|&node| (leaders[node], nodes[node].id));
        self.patches.clear();
        self.patches.extend(0..found.patches.len());
        self.patches.sort_unstable_by_key(|&patch| (leaders[found.patches[patch].node], patch));
        self.link_leaders.clear();
        self.link_leaders.extend(found.links.iter().map(|link| leaders[link.node]));
        self.links.clear();
        self.links.extend(0..found.links.len());
        self.links.sort_unstable_by_key(|&link| (self.link_leaders[link], link));
    }

    /// The members of each group.
    pub fn members(&self) -> impl Iterator<Item = &[usize]> {
        self.members.chunk_by(|&a, &b| self.leaders[a] == self.leaders[b])
    }

    /// Visits each group, and last the batch of bodies that only have one patch each, on something fixed.
    pub fn for_each(&mut self, all: &mut [Patch], mut visit: impl FnMut(Group, &mut [Patch])) {
        self.batch_members.clear();
        self.batch_patches.clear();
        let (mut patches_left, mut links_left) = (&self.patches[..], &self.links[..]);
        for members in self.members.chunk_by(|&a, &b| self.leaders[a] == self.leaders[b]) {
            let leader = self.leaders[members[0]];
            let (patches, links);
            (patches, patches_left) =
                patches_left.split_at(patches_left.partition_point(|&patch| self.leaders[all[patch].node] == leader));
            (links, links_left) =
                links_left.split_at(links_left.partition_point(|&link| self.link_leaders[link] == leader));
            match (members, patches, links) {
                (&[member], &[patch], []) if !matches!(all[patch].other, Other::Pusher(it) if !it.is_fixed()) => {
                    self.batch_members.push(member);
                    self.batch_patches.push(patch);
                }
                _ => visit(Group { members, patches, links, is_batch: false }, all),
            }
        }
        if !self.batch_members.is_empty() {
            visit(
                Group { members: &self.batch_members, patches: &self.batch_patches, links: &[], is_batch: true },
                all,
            );
        }
    }
}
