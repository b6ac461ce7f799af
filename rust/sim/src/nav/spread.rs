//! Picks standing places all over what can be reached, for spawns.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::graph::{Graph, Move, NodeId};
use super::survey::{Ground, Surveyor};
use super::{MAX_NODES, Work};

/// The flood takes the widest clearings first. It ends after this much work if it has found half of the level's
/// footprint, or this many square metres, since what is left is then mostly edges.
const USUAL_WORK: f32 = 15_000.0;
const ENOUGH_AREA: f32 = 16_000.0;
const MOST_WORK: f32 = 2_000_000.0;

pub(super) fn spread(graph: &mut Graph, ground: Ground, seeds: &[Vec3], count: usize) -> Vec<Vec3> {
    let flooded = flood(graph, ground, seeds);
    let region = main_region(graph, &flooded);
    let is_open = |id: NodeId| graph.node(id).room > 0.0;
    let is_roomy = |id: NodeId| is_open(id) && graph.outbound(id).all(|(_, link)| is_open(link.to));
    let area = |ids: &[NodeId]| ids.iter().map(|&id| area_of(graph, id)).sum::<f32>();
    let roomy: Vec<_> = region.iter().copied().filter(|&id| graph.node(id).scale > 0 || is_roomy(id)).collect();
    let open: Vec<_> = region.iter().copied().filter(|&id| is_open(id)).collect();
    // A level of corridors has few roomy places, and spawns must not crowd into them.
    let enough = area(&region) / 8.0;
    let havens = [roomy, open, region].into_iter().find(|choice| area(choice) > enough).unwrap_or_default();

    let spacing = (area(&havens) / (8 * count.max(32)) as f32).sqrt().max(graph.cell);
    let mut candidates = Vec::new();
    for node in havens.into_iter().map(|id| graph.node(id)) {
        let square = node.clearing.square;
        let across = (square.half / spacing) as u32;
        if across < 2 {
            candidates.push(node.position);
            continue;
        }
        let shares = (0..across * across)
            .map(|it| (Vec2::new((it % across) as f32, (it / across) as f32) + 0.5) / across as f32);
        let spots = shares.map(|share| square.centre + (share - 0.5) * square.half);
        candidates.extend(spots.filter_map(|spot| Some(node.clearing.floor_at(spot, ground, &graph.settings)?.0)));
    }
    farthest_points(candidates, seeds.first().copied().unwrap_or_default(), count)
}

/// About how much floor a node stands for.
fn area_of(graph: &Graph, id: NodeId) -> f32 {
    let node = graph.node(id);
    let is_centred = node.scale > 0 && node.clearing.square.centre.distance(node.position.xz()) < graph.cell;
    let side = if is_centred { node.clearing.square.half } else { graph.cell };
    side * side
}

/// Surveys what can be reached from the seeds, and returns those nodes.
fn flood(graph: &mut Graph, ground: Ground, seeds: &[Vec3]) -> Vec<NodeId> {
    let enough_area = ENOUGH_AREA.min(2.0 * ground.level.bounds().half_size().xz().element_product());
    let mut surveyor = Surveyor { graph, ground, work: &mut Work { left: MOST_WORK } };
    let (mut queue, mut is_seen, mut flooded) = (BinaryHeap::new(), Vec::new(), Vec::new());
    for &seed in seeds.iter().filter(|seed| seed.is_finite()) {
        queue.extend(surveyor.stand(seed).map(|body| (u8::MAX, Reverse(surveyor.node_near(body)))));
    }
    let mut area = 0.0;
    while let Some((_, Reverse(id))) = queue.pop() {
        is_seen.resize(surveyor.graph.nodes.len(), false);
        if std::mem::replace(&mut is_seen[id as usize], true) {
            continue;
        }
        let has_enough = area > enough_area && MOST_WORK - surveyor.work.left > USUAL_WORK;
        if has_enough || surveyor.graph.nodes.len() > 2 * MAX_NODES || !surveyor.survey(id) {
            break;
        }
        let graph = &*surveyor.graph;
        area += area_of(graph, id);
        flooded.push(id);
        queue.extend(graph.outbound(id).map(|(_, link)| (graph.node(id).scale, Reverse(link.to))));
    }
    flooded
}

/// The largest set of some nodes that can all reach one another on foot, by Kosaraju's algorithm. Drops are one-way, so
/// pits and the tops of crates are outside it.
fn main_region(graph: &Graph, nodes: &[NodeId]) -> Vec<NodeId> {
    let on_foot = |by: Move| matches!(by, Move::Walk | Move::Drop);
    let mut is_unclaimed = vec![false; graph.nodes.len()];
    nodes.iter().for_each(|&id| is_unclaimed[id as usize] = true);
    let mut is_unseen = is_unclaimed.clone();
    let (mut order, mut trail) = (Vec::with_capacity(nodes.len()), Vec::new());
    for &root in nodes {
        trail.extend(std::mem::take(&mut is_unseen[root as usize]).then_some(root));
        while let Some(&at) = trail.last() {
            match graph
                .outbound(at)
                .find(|(_, link)| on_foot(link.by) && std::mem::take(&mut is_unseen[link.to as usize]))
            {
                Some((_, link)) => trail.push(link.to),
                None => order.extend(trail.pop()),
            }
        }
    }
    let mut largest = (0.0, Vec::new());
    for root in order.into_iter().rev() {
        let mut region = Vec::from_iter(std::mem::take(&mut is_unclaimed[root as usize]).then_some(root));
        let mut next = 0;
        while let Some(&member) = region.get(next) {
            let sources = graph.inbound(member).filter(|(_, link)| on_foot(link.by)).map(|(_, link)| link.from);
            region.extend(sources.filter(|&source| std::mem::take(&mut is_unclaimed[source as usize])));
            next += 1;
        }
        let area: f32 = region.iter().map(|&id| area_of(graph, id)).sum();
        if area > largest.0 {
            largest = (area, region);
        }
    }
    largest.1
}

fn farthest_points(places: Vec<Vec3>, first: Vec3, count: usize) -> Vec<Vec3> {
    let distance = |&index: &usize| places[index].distance_squared(first);
    let mut next = (0..places.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
    let (mut rooms, mut points) = (vec![f32::INFINITY; places.len()], Vec::new());
    while let Some(chosen) = next.take().filter(|_| points.len() < count).map(|index| places[index]) {
        points.push(chosen);
        let mut most = 0.0;
        for (index, (room, place)) in rooms.iter_mut().zip(&places).enumerate() {
            *room = room.min(place.distance_squared(chosen));
            if *room > most {
                (most, next) = (*room, Some(index));
            }
        }
    }
    points
}
