use std::fs;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use statemill_coordinator::journal::Journal;

const HEADER: usize = 20;

#[test]
fn damage_costs_exactly_the_frames_that_it_touches() {
    let folder = tempfile::tempdir().unwrap();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let payloads: Vec<Vec<u8>> = (0..300)
        .map(|_| (0..random.random_range(0..400)).map(|_| random.random()).collect())
        .collect();
    let mut journal = Journal::default();
    journal.begin(folder.path(), 1);
    let positions: Vec<_> = payloads.iter().map(|payload| journal.append(payload)).collect();
    journal.flush().unwrap();
    assert_eq!(journal.read(positions[7], &mut Vec::new()).unwrap(), payloads[7]);
    let path = folder.path().join("000001.log");
    let whole = fs::read(&path).unwrap();

    for round in 0..300 {
        let mut bytes = whole.clone();
        let start = random.random_range(0..bytes.len());
        let end = (start + random.random_range(1..8192)).min(bytes.len());
        match round % 4 {
            0 => bytes[start..end].fill(0),
            1 => bytes[start..end].fill_with(|| random.random()),
            2 => bytes[start] ^= 1 << random.random_range(0..8),
            _ => bytes.truncate(start),
        }
        fs::write(&path, &bytes).unwrap();
        let mut offset = 0;
        let intact = payloads.iter().filter(|payload| {
            let frame = offset..offset + HEADER + payload.len();
            offset = frame.end;
            bytes.get(frame.clone()) == Some(&whole[frame])
        });
        let intact: Vec<Vec<u8>> = intact.cloned().collect();
        let mut found = Vec::new();
        let damaged =
            Journal::default().scan(folder.path(), |_, payload| found.push(payload.to_vec()));
        assert!(found == intact, "round {round}");
        let sound: usize = intact.iter().map(|payload| HEADER + payload.len()).sum();
        assert_eq!(damaged.unwrap(), (bytes.len() - sound) as u64);
    }

    fs::write(&path, vec![0; whole.len()]).unwrap();
    assert!(
        journal.read(positions[7], &mut Vec::new()).unwrap_err().to_string().contains("damaged")
    );
}

#[test]
fn a_position_holds_across_flushes() {
    let (folder, mut journal) = (tempfile::tempdir().unwrap(), Journal::default());
    journal.begin(folder.path(), 1);
    let positions = [&b"first"[..], b"second", b"third"].map(|payload| {
        let position = journal.append(payload);
        journal.flush().unwrap();
        (position, payload)
    });
    for (position, payload) in positions {
        assert_eq!(journal.read(position, &mut Vec::new()).unwrap(), payload);
    }
}

#[test]
fn each_term_is_read_from_its_own_file() {
    let folder = tempfile::tempdir().unwrap();
    for (term, payload) in [(1, b"one"), (2, b"two")] {
        let mut journal = Journal::default();
        journal.begin(folder.path(), term);
        journal.append(payload);
        journal.flush().unwrap();
    }
    let (mut journal, mut frames) = (Journal::default(), Vec::new());
    journal.scan(folder.path(), |at, payload| frames.push((at, payload.to_vec()))).unwrap();
    assert_eq!(frames.len(), 2);
    for (position, payload) in frames.iter().cycle().take(5) {
        assert_eq!(journal.read(*position, &mut Vec::new()).unwrap(), payload);
    }
}
