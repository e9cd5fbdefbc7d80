//! Non-dominated sorting and crowding distance, as in NSGA-II. Every objective is minimised.

/// Of two points that differ.
fn dominates(one: &[f64], other: &[f64]) -> bool {
    one.iter().zip(other).all(|(a, b)| a <= b)
}

/// The best `wanted` of some points, in order: by front, and within it the least crowded first.
/// Repeats of a point come last, or they would crowd out all others.
pub(crate) fn best_first(
    points: &[impl AsRef<[f64]>],
    among: &[usize],
    wanted: usize,
) -> Vec<usize> {
    let point = |place: usize| points[among[place]].as_ref();
    // In this order no point beats an earlier one, so each joins the first front that spares it.
    let mut places = Vec::from_iter(0..among.len());
    places.sort_by(|&a, &b| point(a).partial_cmp(point(b)).expect("objectives are numbers"));
    let (mut fronts, mut repeats) = (Vec::<Vec<usize>>::new(), Vec::new());
    for same in places.chunk_by(|&a, &b| point(a) == point(b)) {
        let beats = |&other: &usize| dominates(point(other), point(same[0]));
        let at = fronts.partition_point(|front| front.iter().rev().any(beats));
        fronts.resize(fronts.len().max(at + 1), Vec::new());
        fronts[at].push(same[0]);
        repeats.extend(&same[1..]);
    }
    let as_given = |mut places: Vec<usize>| {
        places.sort_unstable();
        Vec::from_iter(places.into_iter().map(|place| among[place]))
    };
    let ranked = fronts.into_iter().flat_map(|front| by_crowding(points, as_given(front)));
    ranked.chain(as_given(repeats)).take(wanted).collect()
}

fn by_crowding(points: &[impl AsRef<[f64]>], front: Vec<usize>) -> impl Iterator<Item = usize> {
    let mut front: Vec<(usize, f64)> = front.into_iter().map(|at| (at, 0.0)).collect();
    let last = front.len() - 1;
    let objectives = points[front[0].0].as_ref().len();
    for value in (0..objectives).map(|objective| move |at: usize| points[at].as_ref()[objective]) {
        front.sort_by(|a, b| value(a.0).total_cmp(&value(b.0)));
        let spread = value(front[last].0) - value(front[0].0);
        if spread > 0.0 {
            for at in 1..last {
                front[at].1 += (value(front[at + 1].0) - value(front[at - 1].0)) / spread;
            }
            (front[0].1, front[last].1) = (f64::INFINITY, f64::INFINITY);
        }
    }
    front.sort_by(|a, b| b.1.total_cmp(&a.1));
    front.into_iter().map(|(at, _)| at)
}

/// Keeps the items at these positions, in this order.
pub(crate) fn reorder<T>(items: Vec<T>, order: &[usize]) -> Vec<T> {
    let mut items: Vec<Option<T>> = items.into_iter().map(Some).collect();
    order.iter().filter_map(|&at| items[at].take()).collect()
}

#[test]
fn fronts_come_in_order_with_their_ends_first() {
    let points = [[5, 5], [1, 8], [0, 9], [9, 0], [4, 4], [4, 4], [6, 6]];
    let points = points.map(|point| point.map(f64::from));
    assert_eq!(best_first(&points, &Vec::from_iter(0..7), 7), [3, 2, 4, 1, 0, 6, 5]);
}

#[test]
fn a_point_comes_after_all_that_beat_it() {
    for seed in 0..50 {
        let mut random = crate::Random::new(seed);
        let points = Vec::from_iter((0..40).map(|_| [(); 3].map(|()| random.below(9) as f64)));
        let mut order = best_first(&points, &Vec::from_iter(0..40), 40);
        assert_eq!(order.len(), 40);
        order.retain(|&at| !points[..at].contains(&points[at]));
        let mut fronts = vec![0; order.len()];
        for (place, &at) in order.iter().enumerate() {
            let beats =
                |&other: &usize| other != place && dominates(&points[order[other]], &points[at]);
            assert!(!(place..order.len()).any(|other| beats(&other)));
            fronts[place] =
                (0..place).filter(beats).map(|other| fronts[other] + 1).max().unwrap_or(0);
        }
        assert!(fronts.is_sorted());
    }
}
