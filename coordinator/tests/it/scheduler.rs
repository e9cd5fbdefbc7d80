use std::time::Duration;

use statemill_coordinator::scheduler::{ABANDON_AFTER, Action, Event, Scheduler, WorkerId};

struct Rig(Scheduler, Duration);

impl Rig {
    fn new(tasks: u32) -> Self {
        let todo = (0..tasks).map(|task| (task, None));
        Self(Scheduler::new(tasks as usize, todo, Duration::from_secs(60)), Duration::ZERO)
    }

    fn on(&mut self, event: Event) -> Vec<Action> {
        self.0.handle(self.1, event)
    }

    fn join(&mut self, worker: WorkerId) -> Vec<Action> {
        self.on(Event::Joined { worker, threads: 1, holding: Vec::new() })
    }

    fn finish(&mut self, worker: WorkerId, tasks: &[u32], seconds: f64) -> Vec<Action> {
        self.on(Event::Finished { worker, tasks: tasks.iter().map(|&t| (t, seconds)).collect() })
    }

    fn wait(&mut self, seconds: u32) -> Vec<Action> {
        let tick = |_| {
            self.1 += Duration::from_secs(1);
            self.on(Event::Tick)
        };
        (0..seconds).flat_map(tick).collect()
    }
}

fn lease(worker: WorkerId, tasks: &[u32], isolated: bool) -> Action {
    Action::Lease { worker, tasks: tasks.to_vec(), isolated }
}

fn leased(actions: &[Action]) -> Vec<u32> {
    let tasks = |action: &Action| match action {
        Action::Lease { tasks, .. } => tasks.clone(),
        _ => Vec::new(),
    };
    actions.iter().flat_map(tasks).collect()
}

#[test]
fn a_lease_is_sized_by_run_time_and_shrinks_at_the_end() {
    for (seconds, size, last) in [(10.0, 1, 1), (0.001, 101, 2)] {
        let mut rig = Rig::new(1000);
        let mut held = leased(&rig.join(1));
        let mut sizes = Vec::new();
        while !held.is_empty() {
            sizes.push(held.len());
            held = leased(&rig.finish(1, &held, seconds));
        }
        assert_eq!([sizes[0], sizes[1], sizes[sizes.len() - 1]], [1, size, last]);
        assert_eq!(sizes.iter().sum::<usize>(), 1000);
    }
}

#[test]
fn a_silent_worker_loses_its_lease_and_one_with_a_heartbeat_keeps_it() {
    let mut rig = Rig::new(2);
    rig.join(1);
    rig.join(2);
    assert_eq!(rig.wait(50), []);
    rig.on(Event::Heartbeat { worker: 2, holding: vec![1] });
    assert_eq!(rig.wait(20), [Action::Expire { worker: 1 }]);
    assert_eq!(leased(&rig.finish(2, &[1], 70.0)), [0]);
}

#[test]
fn a_coordinator_that_stood_still_blames_no_worker() {
    let mut rig = Rig::new(1);
    rig.join(1);
    rig.1 += Duration::from_secs(3600);
    assert_eq!(rig.wait(5), []);
}

#[test]
fn a_straggler_runs_twice_and_the_loser_is_stopped() {
    let mut rig = Rig::new(1);
    rig.join(1);
    assert_eq!(rig.join(2), []);
    assert_eq!(rig.wait(6), [lease(2, &[0], false)]);
    let stop = Action::Revoke { worker: 1, tasks: vec![0] };
    assert_eq!(rig.finish(2, &[0], 1.0), [stop, Action::Record { position: 0, attempts: 2 }]);
    assert_eq!(rig.finish(1, &[0], 7.0), []);
}

#[test]
fn an_idle_worker_takes_over_half_of_a_backlog() {
    let mut rig = Rig::new(21);
    rig.join(1);
    assert_eq!(leased(&rig.finish(1, &[0], 0.0)), Vec::from_iter(1..=11));
    let mut held = leased(&rig.join(2));
    while held[0] > 11 {
        held = leased(&rig.finish(2, &held, 0.0));
    }
    assert_eq!(held, [7, 8, 9, 10, 11]);
}

#[test]
fn a_task_that_outlives_workers_is_isolated_and_only_at_last_failed() {
    let mut rig = Rig::new(1);
    for worker in 1..=u64::from(ABANDON_AFTER) {
        assert_eq!(rig.join(worker), [lease(worker, &[0], worker > 2)]);
        let failed = rig.on(Event::Lost { worker })
            == [Action::Abandon { task: 0, attempts: ABANDON_AFTER }];
        assert_eq!(failed, worker == u64::from(ABANDON_AFTER));
    }
    assert_eq!(rig.0.remaining(), 0);
}

#[test]
fn workers_that_hand_back_their_leases_are_never_held_against_a_task() {
    let mut rig = Rig::new(1);
    for worker in 0..1000 {
        assert_eq!(rig.join(worker), [lease(worker, &[0], false)]);
        assert_eq!(rig.on(Event::Left { worker }), []);
    }
}

#[test]
fn a_worker_keeps_its_tasks_across_a_restart() {
    let mut rig =
        Rig(Scheduler::new(3, [(1, None), (2, None)], Duration::from_secs(60)), Duration::ZERO);
    let actions = rig.on(Event::Joined { worker: 1, threads: 1, holding: vec![0, 1, 99] });
    assert_eq!(actions, [Action::Revoke { worker: 1, tasks: vec![0, 99] }]);
    assert_eq!(leased(&rig.join(2)), [2]);
}

#[test]
fn leases_follow_a_change_of_run_time() {
    let mut rig = Rig::new(200_000);
    let mut held = leased(&rig.join(1));
    for (seconds, sizes) in [(0.001, 90..=110), (10.0, 1..=1), (0.001, 90..=110)] {
        for _ in 0..400 {
            held = leased(&rig.finish(1, &held, seconds));
        }
        assert!(sizes.contains(&held.len()), "{} at {seconds} s", held.len());
    }
}

#[test]
fn several_stragglers_are_doubled_in_one_tick() {
    let mut rig = Rig::new(2);
    (1..=4).for_each(|worker| _ = rig.join(worker));
    let first = (0..10).map(|_| leased(&rig.wait(1))).find(|tasks| !tasks.is_empty());
    assert_eq!(first, Some(vec![0, 1]));
}

#[test]
fn a_task_is_a_straggler_after_thrice_the_mean_and_five_seconds() {
    for (mean, overdue) in [(0.1, 5), (4.0, 12)] {
        let mut rig = Rig::new(2);
        rig.wait(100);
        rig.join(1);
        rig.finish(1, &[0], mean);
        rig.join(2);
        assert_eq!(rig.wait(overdue - 1), []);
        assert_eq!(rig.wait(1), [lease(2, &[1], false)]);
    }
}

#[test]
fn a_lease_that_never_arrived_is_taken_back_after_the_patience() {
    let mut rig = Rig::new(1);
    rig.wait(100);
    rig.join(1);
    for expected in [vec![], vec![lease(1, &[0], false)]] {
        rig.wait(40);
        assert_eq!(rig.on(Event::Heartbeat { worker: 1, holding: Vec::new() }), expected);
    }
}

#[test]
fn the_tasks_of_a_lost_worker_go_out_one_to_a_thread() {
    let mut rig = Rig::new(1000);
    rig.join(1);
    let held = leased(&rig.finish(1, &[0], 0.05));
    rig.on(Event::Lost { worker: 1 });
    let mut again = Vec::new();
    for worker in (2..).take(held.len()) {
        again.extend(leased(&rig.join(worker)));
    }
    again.sort_unstable();
    assert_eq!((held.len() > 1, again), (true, held));
}

#[test]
fn a_worker_gets_more_once_half_of_its_backlog_is_done() {
    let mut rig = Rig::new(10_000);
    rig.join(1);
    let held = leased(&rig.finish(1, &[0], 0.001));
    let refill = held.iter().position(|&task| !leased(&rig.finish(1, &[task], 0.001)).is_empty());
    assert_eq!((held.len(), refill), (101, Some(49)));
}

#[test]
fn threads_are_counted_while_their_worker_is_there() {
    let mut rig = Rig::new(1);
    for (worker, threads) in [(1, 4), (2, 3)] {
        rig.on(Event::Joined { worker, threads, holding: Vec::new() });
    }
    rig.on(Event::Left { worker: 1 });
    assert_eq!(rig.0.threads(), 3);
}
