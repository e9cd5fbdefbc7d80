use std::fs;
use std::sync::Barrier;
use std::time::{Duration, Instant};

use statemill_coordinator::lock::{Busy, Lock, STALE};

const ELSEWHERE: &str = r#"{"host":"elsewhere","pid_namespace":null,"pid":1,"beat":7}"#;

#[test]
fn of_many_that_start_at_once_one_gets_the_folder() {
    let (folder, start) = (tempfile::tempdir().unwrap(), Barrier::new(8));
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let contend = || {
            start.wait();
            Lock::acquire(folder.path(), STALE)
        };
        let threads: Vec<_> = (0..8).map(|_| scope.spawn(contend)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let refused = outcomes.iter().filter(|outcome| outcome.as_ref().is_err_and(|e| e.is::<Busy>()));
    assert_eq!(refused.count(), 7);
    drop(outcomes);
    assert!(Lock::acquire(folder.path(), STALE).is_ok());
}

#[test]
fn a_holder_on_another_host_is_judged_by_its_heartbeat() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("000004.lock");
    std::thread::scope(|scope| {
        fs::write(&path, ELSEWHERE).unwrap();
        let contender = scope.spawn(|| Lock::acquire(folder.path(), STALE));
        for beat in (8..).take_while(|_| !contender.is_finished()) {
            fs::write(&path, ELSEWHERE.replace('7', &beat.to_string())).unwrap();
            std::thread::sleep(Duration::from_millis(20));
        }
        assert!(contender.join().unwrap().err().unwrap().to_string().contains("on elsewhere"));
    });
    let (start, stale) = (Instant::now(), Duration::from_millis(300));
    assert_eq!(Lock::acquire(folder.path(), stale).unwrap().term(), 5);
    assert!(start.elapsed() >= stale && !path.exists());
}

#[test]
fn a_coordinator_that_was_taken_for_dead_finds_out() {
    let folder = tempfile::tempdir().unwrap();
    let first = Lock::acquire(folder.path(), STALE).unwrap();
    let second = Lock::acquire(folder.path(), Duration::ZERO).unwrap();
    let start = Instant::now();
    while first.check().is_ok() {
        assert!(start.elapsed() < STALE);
        std::thread::sleep(Duration::from_millis(20));
    }
    assert!(second.check().is_ok());
}

#[test]
fn a_dead_process_is_believed_only_in_our_own_namespace() {
    let folder = tempfile::tempdir().unwrap();
    let own = Lock::acquire(folder.path(), STALE).unwrap();
    let path = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    let mut holder: serde_json::Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    drop(own);
    holder["pid"] = (i32::MAX - 1).into();
    fs::write(&path, holder.to_string()).unwrap();
    drop(Lock::acquire(folder.path(), Duration::MAX).unwrap());

    holder["pid_namespace"] = "another".into();
    fs::write(&path, holder.to_string()).unwrap();
    let (start, stale) = (Instant::now(), Duration::from_millis(300));
    Lock::acquire(folder.path(), stale).unwrap();
    assert!(start.elapsed() >= stale);
}

#[test]
fn a_lock_that_cannot_be_read_is_not_taken_for_dead() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("000001.lock")).unwrap();
    let error = Lock::acquire(folder.path(), Duration::ZERO).err().unwrap();
    assert!(error.to_string().contains("cannot read the folder's lock"), "{error}");
}

#[test]
fn a_lock_that_is_given_up_ends_the_wait() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("000001.lock");
    fs::write(&path, ELSEWHERE).unwrap();
    std::thread::scope(|scope| {
        let contender = scope.spawn(|| Lock::acquire(folder.path(), Duration::MAX));
        std::thread::sleep(Duration::from_millis(100));
        fs::remove_file(&path).unwrap();
        assert!(contender.join().unwrap().is_ok());
    });
}
