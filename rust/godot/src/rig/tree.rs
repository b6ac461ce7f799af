//! Describes the graph of an `AnimationTree`, with a rig's bindings in place of its parameters' values.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec2;
use godot::classes::{
    AnimationMixer, AnimationNode, AnimationNodeBlendSpace2D, AnimationNodeStateMachine, AnimationTree, Curve,
    Skeleton3D,
};
use godot::meta::FromGodot;
use godot::prelude::*;
use tickwire_rig::{
    Edge, Expression, Fade, Looping, MAX_DEPTH, MAX_NODES, MachineSettings, Mixing, NodeDescription, NodeKind,
    OneShotSettings, Playback, Port, SpaceSettings, Switching, TransitionSettings,
};

use super::nodes;

/// What the engine puts before the path of each parameter.
pub const PARAMETERS: &str = "parameters/";
const CURVE_STEPS: u32 = 128;

/// A tree's graph, and what it uses.
pub struct Reading {
    pub root: NodeDescription,
    /// The animations that it plays.
    pub clips: BTreeSet<String>,
    /// The parameters that can be bound, each with whether it is a point.
    pub parameters: Vec<(String, bool)>,
}

/// The tree that animates a skeleton.
pub fn find(root: &Gd<Node>, skeleton: &Gd<Skeleton3D>) -> Result<Gd<AnimationTree>, String> {
    let mut trees = nodes::find_all::<AnimationTree>(root).into_iter();
    trees.find(|tree| nodes::animates(&tree.clone().upcast(), skeleton)).ok_or_else(|| {
        "`use_animation_tree` is on, but no AnimationTree of the scene animates its skeleton; \
         add one, and set its `anim_player`"
            .into()
    })
}

pub fn read(
    tree: &Gd<AnimationTree>,
    skeleton: &Gd<Skeleton3D>,
    bindings: &BTreeMap<String, String>,
) -> Result<Reading, String> {
    if !tree.is_deterministic() {
        return Err("the AnimationTree's pose would depend on the poses before it; turn its `deterministic` on".into());
    }
    let root = tree.get_tree_root().ok_or("the AnimationTree is empty; set its `tree_root`")?;
    let mixer = nodes::library_of(&tree.clone().upcast());
    let (clips, parameters) = Default::default();
    let mut reader = Reader { tree, mixer, skeleton, bindings, clips, parameters, count: 0, depth: 0 };
    let root = reader.node(&Visit { node: root.upcast(), path: String::new(), wiring: None })?;
    let Reader { clips, parameters, .. } = reader;
    if let Some(stray) = bindings.keys().find(|&bound| parameters.iter().all(|(known, _)| known != bound)) {
        let known: Vec<_> = parameters.iter().map(|(known, _)| known.as_str()).collect();
        return Err(format!(
            "`bindings` has \"{stray}\", which the AnimationTree's output does not depend on; \
             remove it, or use one of: {}",
            known.join(", ")
        ));
    }
    Ok(Reading { root, clips, parameters })
}

fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.into() } else { format!("{path}/{name}") }
}

fn get<T: FromGodot + Default>(object: &Object, property: &str) -> T {
    object.get(property).try_to_relaxed().unwrap_or_default()
}

fn child(object: &Object, property: &str) -> Option<Gd<AnimationNode>> {
    object.get(property).try_to().ok()
}

fn fade(object: &Object, name: &str) -> Fade {
    let curve = object.get(&format!("{name}_curve")).try_to::<Gd<Curve>>().ok();
    let steps = (0..=CURVE_STEPS).map(|step| step as f32 / CURVE_STEPS as f32);
    let curve = steps.filter_map(|at| Some(curve.as_ref()?.sample(at).into())).collect();
    Fade { seconds: get(object, &format!("{name}_time")), curve }
}

pub fn looping(loop_mode: i64) -> Looping {
    match loop_mode {
        1 => Looping::Linear,
        2 => Looping::PingPong,
        _ => Looping::None,
    }
}

/// A blend tree, and which node feeds each port of each of its nodes.
struct Wiring {
    tree: Gd<AnimationNode>,
    path: String,
    feeds: BTreeMap<(String, i64), String>,
}

/// One node, at its place. The same resource may be at several.
struct Visit<'a> {
    node: Gd<AnimationNode>,
    path: String,
    /// The blend tree that holds it, and its name there.
    wiring: Option<(&'a Wiring, &'a str)>,
}

impl Visit<'_> {
    fn fault(&self, problem: &str) -> String {
        let place = if self.path.is_empty() { "root".into() } else { format!("node \"{}\"", self.path) };
        format!("the AnimationTree's {place} ({}) {problem}", self.node.get_class())
    }

    fn get<T: FromGodot + Default>(&self, property: &str) -> T {
        get(&self.node, property)
    }
}

struct Reader<'a> {
    tree: &'a Gd<AnimationTree>,
    mixer: Gd<AnimationMixer>,
    skeleton: &'a Gd<Skeleton3D>,
    bindings: &'a BTreeMap<String, String>,
    clips: BTreeSet<String>,
    parameters: Vec<(String, bool)>,
    count: usize,
    depth: usize,
}

impl Reader<'_> {
    fn node(&mut self, visit: &Visit) -> Result<NodeDescription, String> {
        (self.count, self.depth) = (self.count + 1, self.depth + 1);
        if self.count > MAX_NODES || self.depth > MAX_DEPTH {
            return Err(visit.fault(&format!("is past the limit of {MAX_NODES} nodes, {MAX_DEPTH} deep; remove some")));
        }
        let kind = match visit.node.get_class().to_string().trim_start_matches("AnimationNode") {
            "StartState" | "EndState" => NodeKind::Rest,
            "Animation" => NodeKind::Play(self.playback(visit)?),
            "BlendTree" => self.blend_tree(visit)?,
            "Blend2" => self.mix(visit, Mixing::Blend2, "blend_amount")?,
            "Blend3" => self.mix(visit, Mixing::Blend3, "blend_amount")?,
            "Add2" => self.mix(visit, Mixing::Add2, "add_amount")?,
            "Add3" => self.mix(visit, Mixing::Add3, "add_amount")?,
            "Sub2" => self.mix(visit, Mixing::Sub2, "sub_amount")?,
            "BlendSpace1D" | "BlendSpace2D" => self.space(visit)?,
            "TimeScale" => NodeKind::TimeScale(self.number(visit, "scale")?, Box::new(self.input(visit, 0)?)),
            "OneShot" => self.one_shot(visit)?,
            "Transition" => self.transition(visit)?,
            "StateMachine" => self.machine(visit)?,
            "TimeSeek" => {
                let advice = "to start part of the way in, set the animation node's `start_offset`; \
                              to follow a value, use a BlendSpace1D of poses";
                return Err(visit.fault(&format!("cannot be baked; {advice}")));
            }
            _ => {
                let advice = "use the engine's own blends, one-shots, transitions and state machines";
                return Err(visit.fault(&format!("cannot be baked, since the server cannot run its code; {advice}")));
            }
        };
        self.depth -= 1;
        Ok(NodeDescription { path: visit.path.clone(), kind })
    }

    /// A state of a machine, or a point of a blend space.
    fn member(&mut self, visit: &Visit, name: &str, property: &str) -> Result<NodeDescription, String> {
        let node = child(&visit.node, property).ok_or_else(|| visit.fault(&format!("has nothing at \"{name}\"")))?;
        self.node(&Visit { node, path: join(&visit.path, name), wiring: None })
    }

    fn input(&mut self, visit: &Visit, port: i32) -> Result<NodeDescription, String> {
        let feed = visit.wiring.and_then(|(wiring, name)| {
            let feed = wiring.feeds.get(&(name.into(), port.into()))?;
            let node = child(&wiring.tree, &format!("nodes/{feed}/node"))?;
            Some(Visit { node, path: join(&wiring.path, feed), wiring: Some((wiring, feed)) })
        });
        let empty =
            || format!("has nothing connected to its input \"{}\"; connect it", visit.node.get_input_name(port));
        self.node(&feed.ok_or_else(|| visit.fault(&empty()))?)
    }

    fn inputs(&mut self, visit: &Visit) -> Result<Vec<NodeDescription>, String> {
        (0..visit.node.get_input_count()).map(|port| self.input(visit, port)).collect()
    }

    fn blend_tree(&mut self, visit: &Visit) -> Result<NodeKind, String> {
        let links: Vec<_> = visit.get::<VarArray>("node_connections").iter_shared().collect();
        let feeds = links.chunks_exact(3).map(|link| ((link[0].to_string(), link[1].to()), link[2].to_string()));
        let wiring = Wiring { tree: visit.node.clone(), path: visit.path.clone(), feeds: feeds.collect() };
        let node = child(&visit.node, "nodes/output/node").ok_or_else(|| visit.fault("has no output"))?;
        let output = Visit { node, path: join(&visit.path, "output"), wiring: Some((&wiring, "output")) };
        // A scale of one passes all through, and keeps the tree's own name, which is that of a state.
        Ok(NodeKind::TimeScale(Expression::number(1.0), Box::new(self.input(&output, 0)?)))
    }

    /// What a parameter is bound to, if anything.
    fn binding<T>(
        &mut self,
        path: String,
        is_point: bool,
        parse: fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        let bound = self.bindings.get(&path).map(|text| parse(text)).transpose();
        let bound = bound.map_err(|fault| format!("at the binding of \"{path}\", {fault}"));
        if self.parameters.iter().all(|(known, _)| *known != path) {
            self.parameters.push((path, is_point));
        }
        bound
    }

    /// The value that a parameter has in the scene.
    fn saved<T: FromGodot + Default>(&self, visit: &Visit, name: &str) -> T {
        get(self.tree, &format!("{PARAMETERS}{}", join(&visit.path, name)))
    }

    fn number(&mut self, visit: &Visit, name: &str) -> Result<Expression, String> {
        let bound = self.binding(join(&visit.path, name), false, Expression::parse)?;
        Ok(bound.unwrap_or_else(|| Expression::number(self.saved(visit, name))))
    }

    fn filter(&self, visit: &Visit) -> Option<Vec<String>> {
        let paths = visit.get::<VarArray>("filters");
        let bones = paths.iter_shared().filter_map(|path| {
            nodes::bone_at(&self.mixer, &NodePath::from(&path.to_string()), self.skeleton)
                .filter(|bone| self.skeleton.find_bone(bone) >= 0)
        });
        let mut bones: Vec<_> = bones.collect();
        bones.sort();
        visit.node.is_filter_enabled().then_some(bones)
    }

    fn playback(&mut self, visit: &Visit) -> Result<Playback, String> {
        let clip = visit.node.get("animation").to_string();
        if !self.mixer.has_animation(&clip) {
            return Err(visit.fault(&format!("plays \"{clip}\", which is missing; choose an animation for it")));
        }
        self.clips.insert(clip.clone());
        let timeline = (visit.get("timeline_length"), looping(visit.get("loop_mode")));
        Ok(Playback {
            clip,
            timeline: visit.get::<bool>("use_custom_timeline").then_some(timeline),
            stretches: visit.get("stretch_time_scale"),
            offset: visit.get("start_offset"),
            backward: visit.get::<i64>("play_mode") == 1,
            advances_on_start: visit.get("advance_on_start"),
        })
    }

    fn mix(&mut self, visit: &Visit, mixing: Mixing, amount: &str) -> Result<NodeKind, String> {
        let (amount, inputs) = (self.number(visit, amount)?, self.inputs(visit)?);
        Ok(NodeKind::Mix { mixing, amount, inputs, filter: self.filter(visit), sync: visit.get("sync") })
    }

    fn space(&mut self, visit: &Visit) -> Result<NodeKind, String> {
        let plane = visit.node.clone().try_cast::<AnimationNodeBlendSpace2D>().ok();
        let count = visit.node.clone().call("get_blend_point_count", &[]).to::<i32>();
        let blend_mode = visit.get::<i64>("blend_mode");
        let (is_discrete, carries) = (blend_mode != 0, blend_mode == 2);
        let coordinates = |point: Vector2| [point.x, point.y].map(f64::from);
        let point = |index| match format!("blend_point_{index}/pos") {
            property if plane.is_some() => DVec2::from(coordinates(visit.get(&property))),
            property => DVec2::new(visit.get(&property), 0.0),
        };
        let points: Vec<_> = (0..count).map(point).collect();
        let (position, triangles) = match plane {
            Some(mut plane) => {
                let bound = self.binding(join(&visit.path, "blend_position"), true, Expression::parse_point)?;
                let saved = coordinates(self.saved(visit, "blend_position")).map(Expression::number);
                let triangles = if is_discrete { Vec::new() } else { triangles(&mut plane, &points) };
                if triangles.is_empty() && !is_discrete {
                    return Err(visit.fault("has no triangles; give it three points that are not in a line"));
                }
                (bound.unwrap_or(saved), triangles)
            }
            None => ([self.number(visit, "blend_position")?, Expression::number(0.0)], Vec::new()),
        };
        let inputs =
            (0..count).map(|index| self.member(visit, &index.to_string(), &format!("blend_point_{index}/node")));
        let settings = SpaceSettings { position, points, triangles, is_discrete, carries, sync: visit.get("sync") };
        Ok(NodeKind::Space(settings, inputs.collect::<Result<_, _>>()?))
    }

    fn one_shot(&mut self, visit: &Visit) -> Result<NodeKind, String> {
        if visit.get("autorestart") {
            let advice = "turn it off, and call `play_gesture` from a timer, or use a state machine";
            return Err(visit.fault(&format!("cannot be baked with `autorestart`, which is random; {advice}")));
        }
        let settings = OneShotSettings {
            trigger: self.binding(join(&visit.path, "request"), false, Expression::parse)?,
            fade_in: fade(&visit.node, "fadein"),
            fade_out: fade(&visit.node, "fadeout"),
            adds: visit.get::<i64>("mix_mode") == 1,
            filter: self.filter(visit),
            sync: visit.get("sync"),
            breaks_loop: visit.get("break_loop_at_end"),
            aborts_on_reset: visit.get("abort_on_reset"),
        };
        Ok(NodeKind::OneShot(settings, Box::new([self.input(visit, 0)?, self.input(visit, 1)?])))
    }

    fn transition(&mut self, visit: &Visit) -> Result<NodeKind, String> {
        let port = |port| Port {
            name: visit.node.get_input_name(port).to_string(),
            resets: visit.get(&format!("input_{port}/reset")),
            advances: visit.get(&format!("input_{port}/auto_advance")),
            breaks_loop: visit.get(&format!("input_{port}/break_loop_at_end")),
        };
        let ports: Vec<_> = (0..visit.node.get_input_count()).map(port).collect();
        let first = usize::try_from(self.saved::<i64>(visit, "current_index")).ok();
        let settings = TransitionSettings {
            choice: self.binding(join(&visit.path, "transition_request"), false, Expression::parse)?,
            first: first.filter(|&first| first < ports.len()).unwrap_or(0),
            ports,
            fade: fade(&visit.node, "xfade"),
            allows_self: visit.get("allow_transition_to_self"),
            sync: visit.get("sync"),
        };
        Ok(NodeKind::Transition(settings, self.inputs(visit)?))
    }

    fn machine(&mut self, visit: &Visit) -> Result<NodeKind, String> {
        let machine = visit.node.clone().cast::<AnimationNodeStateMachine>();
        let machine_type = visit.get::<i64>("state_machine_type");
        if machine_type == 2 {
            return Err(visit.fault("cannot be baked as Grouped; set its `state_machine_type` to Nested"));
        }
        let mut names: Vec<_> = machine.get_node_list().iter_shared().map(|name| name.to_string()).collect();
        names.sort_by_key(|name| (name != "Start", name != "End", name.clone()));
        let mut edges = Vec::new();
        for index in 0..machine.get_transition_count() {
            let ends = [machine.get_transition_from(index), machine.get_transition_to(index)];
            let [from, to] = ends.each_ref().map(|end| names.iter().position(|name| *name == end.to_string()));
            let (Some(from), Some(to), Some(edge)) = (from, to, machine.get_transition(index)) else { continue };
            let condition = match get::<i64>(&edge, "advance_mode") {
                0 => continue,
                1 => None,
                _ => Some(self.condition(visit, &edge, &format!("from \"{}\" to \"{}\"", ends[0], ends[1]))?),
            };
            let length = machine.get_node_position(&ends[0]).distance_to(machine.get_node_position(&ends[1]));
            let priority = edge.get_priority().max(0) as u32;
            edges.push(Edge {
                from,
                to,
                condition,
                priority,
                cost: f64::from(length).round() * f64::from(priority),
                switching: match get::<i64>(&edge, "switch_mode") {
                    1 => Switching::Sync,
                    2 => Switching::AtEnd,
                    _ => Switching::Immediate,
                },
                fade: fade(&edge, "xfade"),
                resets: get(&edge, "reset"),
                breaks_loop: get(&edge, "break_loop_at_end"),
            });
        }
        let states = names.iter().map(|name| {
            let node = machine.get_node(name).ok_or_else(|| visit.fault(&format!("has nothing at \"{name}\"")))?;
            self.node(&Visit { node, path: join(&visit.path, name), wiring: None })
        });
        let states = states.collect::<Result<_, _>>()?;
        let (allows_self, resets_ends) = (visit.get("allow_transition_to_self"), visit.get("reset_ends"));
        Ok(NodeKind::Machine(MachineSettings { edges, is_nested: machine_type == 1, allows_self, resets_ends }, states))
    }

    /// When a transition is taken by itself. A condition that is not bound reads the value of its own name.
    fn condition(&mut self, visit: &Visit, edge: &Object, way: &str) -> Result<Expression, String> {
        let parse = |text: &str| {
            Expression::parse(text).map_err(|fault| visit.fault(&format!("has a transition {way} where, {fault}")))
        };
        let [name, text] = ["advance_condition", "advance_expression"].map(|property| edge.get(property).to_string());
        let expression = parse(if text.trim().is_empty() { "true" } else { &text })?;
        if name.is_empty() {
            return Ok(expression);
        }
        let bound = self.binding(join(&visit.path, &format!("conditions/{name}")), false, Expression::parse)?;
        Ok(bound.map_or_else(|| parse(&name), Ok)?.and(expression))
    }
}

fn triangles(plane: &mut Gd<AnimationNodeBlendSpace2D>, points: &[DVec2]) -> Vec<[usize; 3]> {
    let has_area = points.windows(2).any(|pair| (pair[0] - points[0]).perp_dot(pair[1] - points[0]).abs() > 1e-9);
    // The engine makes its own triangles only once it is asked for a corner.
    if plane.get_auto_triangles() && has_area {
        plane.get_triangle_point(0, 0);
    }
    let count = plane.get_triangle_count();
    let triangle = |index| [0, 1, 2].map(|corner| plane.get_triangle_point(index, corner) as usize);
    (0..count).map(triangle).collect()
}
