use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use waypost_engine::budget::Interrupted;

use super::*;
use crate::asset::Load;
use crate::data::{DataFile, Inputs};

const MIB: usize = 1 << 20;

#[derive(Debug)]
struct Blob {
    bytes: AtomicUsize,
    index_bytes: Option<usize>,
}

impl Part for Blob {
    fn memory_bytes(&self) -> usize {
        self.bytes.load(Ordering::Relaxed)
    }

    fn has_index(&self) -> bool {
        self.index_bytes.is_some()
    }

    fn build_index(&self, allowance: usize, _: &mut Budget) -> Result<bool, Interrupted> {
        let index = self.index_bytes.filter(|&bytes| bytes <= allowance);
        self.bytes.fetch_add(index.unwrap_or(0), Ordering::Relaxed);
        Ok(index.is_some())
    }
}

fn blob(bytes: usize) -> Result<Blob, Problem> {
    Ok(Blob { bytes: bytes.into(), index_bytes: None })
}

fn no_files() -> Arc<Inputs> {
    Arc::new(Inputs::new(Path::new("blob")))
}

/// A part, and the number of times that it has been read.
fn counted(read: impl Fn() -> Result<Blob, Problem> + Send + Sync + 'static) -> (Lazy<Blob>, impl Fn() -> usize) {
    let reads = Arc::new(AtomicUsize::new(0));
    let seen = reads.clone();
    let lazy = Lazy::new("blob", &no_files(), &[], move |_| {
        reads.fetch_add(1, Ordering::Relaxed);
        read()
    });
    (lazy, move || seen.load(Ordering::Relaxed))
}

async fn indexed(cache: &Cache, lazy: &Lazy<Blob>) -> Arc<Loaded<Blob>> {
    let loaded = cache.load(lazy).await.unwrap();
    let build = lazy.slot.index_build.lock().clone();
    build.unwrap().await;
    loaded
}

#[tokio::test]
async fn callers_that_give_up_cause_one_load_and_it_finishes() {
    let cache = Cache::new(MIB as u64);
    let (release, gate) = mpsc::channel();
    let gate = Mutex::new(gate);
    let (lazy, reads) = counted(move || gate.lock().recv().map_or_else(|_| blob(1), |()| blob(2)));
    for _ in 0..300 {
        assert!(tokio::task::unconstrained(cache.load(&lazy)).now_or_never().is_none());
        tokio::task::yield_now().await;
    }
    let (other, _) = counted(|| blob(1));
    assert!(cache.load(&other).await.is_ok(), "a slow load holds up no other");
    release.send(()).unwrap();
    assert_eq!(cache.load(&lazy).await.unwrap().memory_bytes(), 2);
    assert_eq!(reads(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_failure_is_remembered_for_thirty_seconds() {
    let cache = Cache::new(MIB as u64);
    let (lazy, reads) = counted(|| Err(Problem::new(Path::new("blob"), "cut short")));
    for (wait, expected) in [(0, 1), (29, 1), (2, 2)] {
        tokio::time::advance(Duration::from_secs(wait)).await;
        assert_eq!(cache.load(&lazy).await.unwrap_err().message, "cut short");
        assert_eq!(reads(), expected);
    }
}

#[tokio::test]
async fn a_lack_of_descriptors_is_not_remembered() {
    let cache = Cache::new(MIB as u64);
    let (lazy, reads) = counted(|| Err(Problem { scope: Scope::Passing, ..Problem::new(Path::new("blob"), "none") }));
    for expected in [1, 2] {
        assert!(cache.load(&lazy).await.is_err());
        assert_eq!((reads(), lazy.slot.problems()), (expected, vec![]));
    }
}

#[tokio::test]
async fn a_reader_that_panics_fails_its_own_load() {
    let (lazy, _) = counted(|| panic!("on purpose"));
    assert_eq!(Cache::new(MIB as u64).load(&lazy).await.unwrap_err(), crashed(&lazy.slot));
}

#[tokio::test(start_paused = true)]
async fn what_cannot_fit_is_refused_and_not_read_again() {
    let cache = Cache::new(MIB as u64);
    let (lazy, reads) = counted(|| blob(3 * MIB));
    for _ in 0..2 {
        assert!(cache.load(&lazy).await.unwrap_err().message.starts_with("it needs 3 MiB"));
        tokio::time::advance(2 * RETRY_AFTER).await;
    }
    assert_eq!(reads(), 1);
}

#[tokio::test]
async fn the_least_recently_used_makes_room() {
    let cache = Cache::new(2 * MIB as u64);
    let [(a, _), (b, _), (c, _)] = [(); 3].map(|()| counted(|| blob(MIB)));
    for lazy in [&a, &b, &a, &c] {
        cache.load(lazy).await.unwrap();
    }
    assert_eq!([&a, &b, &c].map(|lazy| cache.entries.contains_key(&lazy.slot.key)), [true, false, true]);
}

#[tokio::test(start_paused = true)]
async fn an_evicted_part_that_is_in_use_is_not_read_again_and_holds_up_other_loads() {
    let cache = Cache::new(MIB as u64);
    let [(a, reads_of_a), (b, _), (c, _)] = [(); 3].map(|()| counted(|| blob(MIB)));
    let in_use = cache.load(&a).await.unwrap();
    cache.load(&b).await.unwrap();
    assert!(Arc::ptr_eq(&in_use, &cache.load(&a).await.unwrap()) && reads_of_a() == 1);

    cache.load(&b).await.unwrap();
    assert!(tokio::time::timeout(WAIT_FOR_ROOM / 2, cache.load(&c)).await.is_err());
    drop(in_use);
    assert!(tokio::time::timeout(WAIT_FOR_ROOM / 4, cache.load(&c)).await.is_ok());
}

#[tokio::test]
async fn an_index_is_weighed_once_it_is_built() {
    let cache = Cache::new(8 * MIB as u64);
    indexed(&cache, &counted(|| Ok(Blob { bytes: MIB.into(), index_bytes: Some(2 * MIB) })).0).await;
    assert_eq!(cache.entries.weighted_size(), 3 * 1024);
}

#[tokio::test]
async fn an_index_that_cannot_fit_is_done_without_and_nothing_is_read_again() {
    let cache = Cache::new(2 * MIB as u64);
    let (lazy, reads) = counted(|| Ok(Blob { bytes: MIB.into(), index_bytes: Some(2 * MIB) }));
    for _ in 0..3 {
        assert!(indexed(&cache, &lazy).await.report.warnings().any(|warning| warning.contains("cache_mib")));
    }
    assert_eq!((cache.entries.weighted_size(), reads()), (1024, 1));
}

#[tokio::test]
async fn a_chain_of_needs_longer_than_the_number_of_permits_loads() {
    let inputs = no_files();
    let mut last = Lazy::new("first", &inputs, &[], |_| blob(1));
    for _ in 0..2 * LOADS {
        let need = last.clone();
        last = Lazy::new("next", &inputs, &[&last.slot], move |load| blob(load.need(&need)?.memory_bytes() + 1));
    }
    assert_eq!(Cache::new(MIB as u64).load(&last).await.unwrap().memory_bytes(), 2 * LOADS + 1);
}

#[tokio::test]
async fn parts_share_a_version_and_a_file_that_has_changed_is_not_served_under_it() {
    let folder = tempfile::tempdir().unwrap();
    let files = ["a", "b", "c"].map(|name| {
        std::fs::write(folder.path().join(name), name).unwrap();
        DataFile::at(&folder.path().join(name)).unwrap()
    });
    let inputs = Arc::new(Inputs::new(folder.path()).files(&files));
    let [a, b, c] = files.map(|file| {
        Lazy::new("blob", &inputs, &[], move |load: &mut Load| blob(load.file(&file, |_, bytes| Ok(bytes.len()))?))
    });
    let cache = Cache::new(MIB as u64);
    let first = cache.load(&a).await.unwrap();
    std::fs::write(folder.path().join("c"), "changed").unwrap();
    assert_eq!(cache.load(&b).await.unwrap().version(), first.version());
    assert!(cache.load(&c).await.unwrap_err().message.contains("has changed"));
}
