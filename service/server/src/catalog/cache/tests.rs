use std::sync::atomic::AtomicUsize;
use std::sync::mpsc;

use parking_lot::Mutex;
use waypost_engine::budget::Interrupted;

use super::*;

const MIB: usize = 1 << 20;

/// Weighs `bytes`, and `indexed_bytes` once indexed.
#[derive(Debug)]
struct Blob {
    bytes: AtomicUsize,
    indexed_bytes: Option<usize>,
}

impl Asset for Blob {
    const KIND: &'static str = "blob";

    fn memory_bytes(&self) -> usize {
        self.bytes.load(Ordering::Relaxed)
    }

    fn needs_index(&self) -> bool {
        self.indexed_bytes.is_some()
    }

    fn forgo_index(&mut self) {
        self.indexed_bytes = None;
    }

    fn build_index(&self, _: &mut Budget) -> Result<(), Interrupted> {
        self.bytes.store(self.indexed_bytes.unwrap(), Ordering::Relaxed);
        Ok(())
    }
}

fn blob(bytes: usize) -> Result<Blob, Problem> {
    Ok(Blob { bytes: bytes.into(), indexed_bytes: None })
}

/// A lazy asset, and the number of times that it has been read.
fn counted(read: impl Fn() -> Result<Blob, Problem> + Send + Sync + 'static) -> (Arc<Lazy<Blob>>, impl Fn() -> usize) {
    let reads = Arc::new(AtomicUsize::new(0));
    let seen = reads.clone();
    let lazy = Lazy::new(Path::new("blob"), (), move || {
        reads.fetch_add(1, Ordering::Relaxed);
        read()
    });
    (lazy, move || seen.load(Ordering::Relaxed))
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
async fn a_reader_that_panics_fails_its_own_load() {
    let (lazy, _) = counted(|| panic!("on purpose"));
    assert_eq!(Cache::new(MIB as u64).load(&lazy).await.unwrap_err(), crashed(Path::new("blob")));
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
    assert_eq!([&a, &b, &c].map(|lazy| cache.entries.contains_key(&lazy.key)), [true, false, true]);
}

#[tokio::test]
async fn an_index_is_weighed_once_it_is_built() {
    let cache = Cache::new(8 * MIB as u64);
    let (lazy, _) = counted(|| Ok(Blob { bytes: MIB.into(), indexed_bytes: Some(3 * MIB) }));
    cache.load(&lazy).await.unwrap();
    cache.finish(&lazy).await;
    assert_eq!(cache.entries.weighted_size(), 3 * 1024);
}

#[tokio::test]
async fn an_index_that_cannot_fit_is_done_without() {
    let cache = Cache::new(2 * MIB as u64);
    let (lazy, reads) = counted(|| Ok(Blob { bytes: MIB.into(), indexed_bytes: Some(3 * MIB) }));
    for _ in 0..3 {
        cache.load(&lazy).await.unwrap();
        cache.finish(&lazy).await;
    }
    assert_eq!((cache.entries.weighted_size(), reads()), (1024, 2));
}
