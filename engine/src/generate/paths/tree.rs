//! The beginnings of paths, depth first.

use std::rc::Rc;

use smallvec::SmallVec;

use super::moves::{Move, Mover};
use crate::cover::ends;
use crate::generate::search::Graph;
use crate::program::NONE;
use crate::{Element, Random, Step, Subject, Targets, Test};

/// A beginning of a path stands for up to this many tests with different data, since which
/// arguments the later guards need is not known yet.
const VARIANTS: usize = 12;
/// How many calls of an op with many arguments are tried from one beginning.
const DRAWS: usize = 192;

/// A test: one of the beginning before, and one of the moves from there.
#[derive(Clone, Copy)]
struct Variant {
    parent: u8,
    step: u32,
    hash: u64,
}

struct Beginning {
    route: usize,
    variants: SmallVec<[Variant; VARIANTS]>,
}

/// The beginnings that are one call longer than another, of which the last is the current one.
struct Level {
    /// For each variant of that other.
    moves: SmallVec<[Rc<[Move]>; VARIANTS]>,
    beginnings: Vec<Beginning>,
}

impl Level {
    fn current(&self) -> &Beginning {
        self.beginnings.last().expect("a level in use has a beginning")
    }

    /// The last move of a variant of the current beginning, and the variant that it follows.
    fn last_move(&self, variant: usize) -> (&Move, usize) {
        let Variant { parent, step, .. } = self.current().variants[variant];
        (&self.moves[usize::from(parent)][step as usize], parent.into())
    }
}

pub(super) struct Tree<'a> {
    subject: &'a Subject,
    mover: Mover<'a>,
    graphs: Vec<Graph>,
    /// For each component and state, the transitions that it takes to reach an end.
    to_end: Vec<Vec<u32>>,
    levels: Vec<Level>,
    /// How often the current beginning has entered each state, by that state's target in the tracker.
    visits: Vec<u32>,
    /// For each route, its place among the beginnings of the level being made.
    places: Vec<Place>,
}

#[derive(Clone, Copy)]
enum Place {
    Unseen,
    Barred,
    At(usize),
}

impl<'a> Tree<'a> {
    /// The tracker's targets are the states, and then the transitions.
    pub fn new(subject: &'a Subject, tracker: &'a Targets) -> Self {
        let is_state =
            |&target: &usize| matches!(tracker.routes(subject, target)[0][0], Element::State(..));
        let visits = vec![0; (0..tracker.len()).take_while(is_state).count()];
        let graphs = Graph::all(subject);
        let to_end = graphs.iter().zip(&subject.model().components).map(|(graph, component)| {
            let ends = ends(component);
            graph.distances((0..graph.out.len()).filter(|&state| ends.get(state) == Some(&true)))
        });
        let (to_end, mover) = (to_end.collect(), Mover::new(subject, tracker));
        Self { subject, mover, graphs, to_end, levels: Vec::new(), visits, places: Vec::new() }
    }

    /// Goes to the next beginning, and returns whether it is a whole path.
    pub fn advance(&mut self, random: &mut Random) -> Option<bool> {
        let moves = match self.levels.last() {
            None => SmallVec::from_iter([Rc::from([self.mover.start()])]),
            Some(_) if self.distance_to_end() == NONE => SmallVec::new(),
            Some(level) => {
                let variants = level.current().variants.len();
                (0..variants).map(|variant| self.moves(variant, DRAWS / variants, random)).collect()
            }
        };
        let beginnings = self.beginnings(&moves);
        self.levels.push(Level { moves, beginnings });
        while self.levels.last()?.beginnings.is_empty() {
            self.levels.pop();
            let done = self.levels.last_mut()?.beginnings.pop()?;
            self.count_visits(done.route, u32::wrapping_sub);
        }
        self.count_visits(self.levels.last()?.current().route, u32::wrapping_add);
        Some(self.distance_to_end() == 0)
    }

    /// One of the tests that stand for the current beginning.
    pub fn test(&self, mut variant: usize) -> Test {
        let back = self.levels[1..].iter().rev().map(|level| {
            let made;
            (made, variant) = level.last_move(variant);
            Step { input: made.input, args: &made.args }
        });
        let mut test = Test::new(self.subject).empty_with_room(self.levels.len());
        SmallVec::<[Step; 32]>::from_iter(back).into_iter().rev().for_each(|step| test.push(step));
        test
    }

    fn distance_to_end(&self) -> u32 {
        let config = &self.levels[self.levels.len() - 1].last_move(0).0.config;
        let distance = |c: usize| self.to_end[c][config[self.graphs[c].slot] as usize];
        self.subject.components().map(|(c, _)| distance(c)).max().unwrap_or(0)
    }

    fn moves(&mut self, variant: usize, draws: usize, random: &mut Random) -> Rc<[Move]> {
        let config = &self.levels[self.levels.len() - 1].last_move(variant).0.config;
        if let Some(moves) = self.mover.known(config) {
            return moves;
        }
        let test = self.test(variant);
        self.mover.find(config, test, draws, random)
    }

    /// Returns whether no state is then entered a third time.
    fn count_visits(&mut self, route: usize, change: impl Fn(u32, u32) -> u32) -> bool {
        let mut is_allowed = true;
        for &hit in &self.mover.routes[route] {
            if let Some(visits) = self.visits.get_mut(hit as usize) {
                *visits = change(*visits, 1);
                is_allowed &= *visits <= 2;
            }
        }
        is_allowed
    }

    /// The variants take turns, so that the data of each goes on.
    fn beginnings(&mut self, moves: &[Rc<[Move]>]) -> Vec<Beginning> {
        let (mut beginnings, mut routes) =
            (Vec::<Beginning>::new(), SmallVec::<[usize; 16]>::new());
        self.places.resize(self.mover.routes.len(), Place::Unseen);
        for step in 0..moves.iter().map(|own| own.len()).max().unwrap_or(0) {
            for (parent, own) in (0..).zip(moves) {
                let Some(&Move { route, hash, .. }) = own.get(step) else { continue };
                if let Place::Unseen = self.places[route] {
                    routes.push(route);
                    self.places[route] = Place::Barred;
                    if self.count_visits(route, u32::wrapping_add) {
                        self.places[route] = Place::At(beginnings.len());
                        beginnings.push(Beginning { route, variants: SmallVec::new() });
                    }
                    self.count_visits(route, u32::wrapping_sub);
                }
                if let Place::At(at) = self.places[route]
                    && let variants = &mut beginnings[at].variants
                    && variants.len() < VARIANTS
                    && variants.iter().all(|other| other.hash != hash)
                {
                    variants.push(Variant { parent, step: step as u32, hash });
                }
            }
        }
        routes.into_iter().for_each(|route| self.places[route] = Place::Unseen);
        beginnings
    }
}
