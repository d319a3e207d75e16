//! Replacing one generation by the next, without losing a map to a broken file.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use metrics::counter;
use waypost_engine::budget::Cancel;

use super::cache::{Cache, Placing};
use super::scan::{self, Asset, Scan};
use super::{Catalog, Generation, Locations};
use crate::asset::{AnyLoaded, Slot};
use crate::data::{Problem, Scope};
use crate::error::{Error, Reason, Result};
use crate::settings::{Content, Settings};

/// What a reload did, by the names of maps.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    pub(crate) added: Vec<String>,
    pub(crate) updated: Vec<String>,
    pub(crate) removed: Vec<String>,
    /// Still served from their old files.
    pub(crate) kept: Vec<String>,
}

/// A reload in progress.
struct Reload<'a> {
    cache: &'a Cache,
    /// As in [`Scan::unread`].
    unread: &'a [PathBuf],
    /// As in [`Scan::ignored`].
    ignored: &'a [PathBuf],
    changes: Changes,
    problems: Vec<Problem>,
    /// Parts that leave the cache once the new generation is in place.
    retired: Vec<Arc<Slot>>,
    /// Parts that then enter it, ready for use.
    successors: Vec<Held>,
    /// Bytes left for successors. One that does not fit is checked, dropped, and read again when it is next used.
    room: usize,
}

type Held = (Arc<Slot>, Arc<dyn AnyLoaded>);

impl Catalog {
    /// Scans again. It finishes even if the caller gives up.
    pub(crate) async fn reload(self: &Arc<Self>) -> Result<Arc<Changes>> {
        let catalog = self.clone();
        let started_before = self.scans_started.load(Ordering::Acquire);
        let task = tokio::spawn(async move {
            let mut last = catalog.last_scan.lock().await;
            // A scan that was already running may have missed the caller's new files; any later one has not.
            if last.0 <= started_before {
                let number = catalog.scans_started.fetch_add(1, Ordering::AcqRel) + 1;
                *last = (number, Arc::new(catalog.replace_generation().await?));
            }
            Ok(last.1.clone())
        });
        task.await.unwrap_or_else(|_| Err(Error::internal()))
    }

    async fn replace_generation(&self) -> Result<Changes> {
        let old = self.current();
        let locations = self.locations.clone();
        let old_content = old.scan.content.clone();
        let mut new = tokio::task::spawn_blocking(move || scan_again(&locations, old_content))
            .await
            .map_err(|_| Error::internal())??;

        let mut reload = Reload {
            cache: &self.cache,
            unread: &new.unread,
            ignored: &new.ignored,
            changes: Changes::default(),
            problems: Vec::new(),
            retired: Vec::new(),
            successors: Vec::new(),
            room: self.cache.overdraft(),
        };
        let mut predecessors: BTreeMap<_, _> = old.scan.assets.iter().map(|asset| (asset.identity(), asset)).collect();
        for asset in &mut new.assets {
            match predecessors.remove(&asset.identity()) {
                Some(before) => reload.carry(before, asset).await,
                None => note(&mut reload.changes.added, asset),
            }
        }
        for missing in predecessors.into_values() {
            if reload.keeps_missing(missing, &new.assets, &new.content) {
                new.assets.push(missing.clone());
            }
        }

        let Reload { mut changes, problems, retired, successors, .. } = reload;
        changes.kept.sort();
        new.problems.extend(problems);
        for Problem { path, message, .. } in new.problems.iter().filter(|new| !old.scan.problems.contains(new)) {
            tracing::warn!(path, "{message}");
        }
        *self.current.write() = Arc::new(Generation::new(new));
        drop(old);
        for slot in retired {
            self.cache.retire(&slot).await;
        }
        for (slot, loaded) in successors {
            self.cache.admit(&slot, &loaded).await;
        }
        self.preload().await;

        counter!("waypost_reloads_total").increment(1);
        let Changes { added, updated, removed, kept } = &changes;
        tracing::info!(?added, ?updated, ?removed, ?kept, "reloaded");
        Ok(changes)
    }
}

fn scan_again(locations: &Locations, old_content: Content) -> Result<Scan> {
    // A lost mount must not empty the catalog.
    for folder in &locations.folders {
        if let Err(error) = folder.read_dir() {
            let problem = Problem::new(folder, format_args!("{error}; nothing was reloaded"));
            tracing::warn!(path = problem.path, "{}", problem.message);
            return Err(Error::new(Reason::DataBroken, problem));
        }
    }
    let Some(file) = locations.settings.iter().find(|file| Settings::is_at(file)) else {
        return Ok(scan::scan(locations, Settings::default().take_content()));
    };
    Ok(match Settings::read(file) {
        Ok(mut settings) => scan::scan(locations, settings.take_content()),
        Err(error) => {
            let mut scan = scan::scan(locations, Content { file: file.clone(), ..old_content });
            scan.problems.push(Problem::new(file, format_args!("the old settings stay: {}", error.root_cause())));
            scan
        }
    })
}

/// Only maps are listed in [`Changes`].
fn note(names: &mut Vec<String>, asset: &Asset) {
    if let Asset::Map(entry) = asset {
        names.push(entry.map.name.clone());
    }
}

fn in_memory(asset: &Asset) -> Vec<Held> {
    asset.slots().into_iter().filter_map(|slot| Some((slot.clone(), slot.peek()?))).collect()
}

impl Reload<'_> {
    /// Leaves in `new` whichever parts should be served.
    async fn carry(&mut self, old: &Asset, new: &mut Asset) {
        let serving = in_memory(old);
        // A part that failed beside others that loaded would fail again on the same bytes. Otherwise it gets a new try.
        let is_sound = !serving.is_empty() || old.slots().iter().all(|slot| slot.failure().is_none());
        let fingerprint = old.inputs().fingerprint();
        if is_sound && fingerprint.is_some() && fingerprint == new.inputs().fingerprint() {
            return new.take_parts_of(old);
        }
        let has_failures = old.slots().iter().any(|slot| slot.failure().is_some());
        if !has_failures && fingerprint.is_some() && has_same_content(old, new, &serving).await {
            old.inputs().stand_for(new.inputs());
            return new.take_parts_of(old);
        }
        let checked = match self.hidden_file(old) {
            Some(problem) => Err(problem),
            None => self.read_successors(old, new, &serving).await,
        };
        match checked {
            Ok(successors) => {
                self.hold(successors, &serving).await;
                note(&mut self.changes.updated, new);
                self.retire(old);
            }
            Err(fault) => {
                self.keep(old, fault);
                new.take_parts_of(old);
            }
        }
    }

    /// Whether an asset that the scan did not find stays all the same.
    fn keeps_missing(&mut self, missing: &Asset, found: &[Asset], content: &Content) -> bool {
        let path = missing.inputs().path();
        let is_renamed = || found.iter().any(|other| other.inputs().path() == path);
        let is_shadowed = || {
            let Asset::Map(entry) = missing else { return false };
            found.iter().any(|other| matches!(other, Asset::Map(other) if other.aliases.contains(&entry.map.name)))
        };
        let is_ignored = self.ignored.iter().any(|ignored| path.starts_with(ignored));
        // A file that is being copied can be too short to recognise.
        let is_unrecognised =
            || !in_memory(missing).is_empty() && path.is_file() && path != content.file && !is_renamed();
        let unrecognised = || is_unrecognised().then(|| Problem::new(path, "it is no longer a map file"));
        match self.hidden_file(missing).or_else(unrecognised).filter(|_| !is_shadowed() && !is_ignored) {
            Some(fault) => {
                self.keep(missing, fault);
                true
            }
            None => {
                note(&mut self.changes.removed, missing);
                self.retire(missing);
                false
            }
        }
    }

    /// A file of `asset` that may well be there, but that the scan could not see.
    fn hidden_file(&self, asset: &Asset) -> Option<Problem> {
        let hides_one = |unread: &&PathBuf| asset.inputs().paths().any(|path| path.starts_with(unread));
        let unread = self.unread.iter().find(hides_one)?;
        let is_special = unread.metadata().is_ok_and(|found| !found.is_dir() && !found.is_file());
        Some(Problem::new(unread, if is_special { "it is not a file" } else { "it cannot be read" }))
    }

    /// Reads the successor of each part that is in use. Fails if one is less whole than what it would replace.
    async fn read_successors(
        &self,
        old: &Asset,
        new: &Asset,
        serving: &[Held],
    ) -> std::result::Result<Vec<Held>, Problem> {
        if let (Asset::Map(before), Asset::Map(after), false) = (old, new, serving.is_empty())
            && let Some(loss) = after.map.regression_from(&before.map)
        {
            return Err(Problem::new(new.inputs().path(), loss));
        }
        let mut successors = Vec::new();
        for slot in new.slots() {
            let Some(predecessor) = old.slots().into_iter().find(|own| own.role == slot.role) else { continue };
            let is_needed = serving.iter().any(|(own, _)| own.needs.iter().any(|need| need.key == predecessor.key));
            let before = serving.iter().find(|(own, _)| own.key == predecessor.key).map(|(_, before)| before);
            if predecessor.failure().is_some() && !serving.is_empty() {
                // So that it is still listed, if it still fails.
                successors.extend(self.cache.obtain(slot, Placing::Aside).await.map(|loaded| (slot.clone(), loaded)));
            } else if before.is_some() || is_needed {
                let loaded = self.cache.obtain(slot, Placing::Aside).await?;
                if let Some((new, old)) = before.map(|before| (loaded.clone(), before.clone())) {
                    _ = tokio::task::spawn_blocking(move || new.part().read_like(old.part())).await;
                }
                check_successor(slot, &*loaded, predecessor, before.map(|before| &**before))?;
                successors.push((slot.clone(), loaded));
            }
        }
        Ok(successors)
    }

    /// Keeps an asset's successors while there is room, each as fast as the part that it replaces.
    async fn hold(&mut self, successors: Vec<Held>, serving: &[Held]) {
        // A reload that changes one map never drops it, however large it is.
        let is_first = self.room == self.cache.overdraft();
        for (slot, loaded) in successors {
            if !is_first && !loaded.part().stays_loaded() && loaded.part().memory_bytes() > self.room {
                continue;
            }
            if loaded.needs_index() && serving.iter().any(|(own, old)| own.role == slot.role && !old.needs_index()) {
                self.cache.clone().index(slot.clone(), Arc::downgrade(&loaded), Cancel::default()).await;
            }
            if loaded.part().has_index() {
                self.room = self.room.saturating_sub(loaded.part().memory_bytes());
            }
            self.successors.push((slot, loaded));
        }
    }

    fn keep(&mut self, old: &Asset, fault: Problem) {
        old.slots().into_iter().for_each(|slot| slot.pin());
        self.problems.push(Problem { message: format!("{}; the loaded data stays", fault.message), ..fault });
        note(&mut self.changes.kept, old);
    }

    fn retire(&mut self, old: &Asset) {
        self.retired.extend(old.slots().into_iter().cloned());
    }
}

/// Whether the files were only touched or copied over, so that what is loaded can stay.
async fn has_same_content(old: &Asset, new: &Asset, serving: &[Held]) -> bool {
    let Some((_, loaded)) = serving.first() else { return false };
    let inputs = new.inputs().clone();
    old.inputs().paths().eq(inputs.paths())
        && matches!(
            tokio::task::spawn_blocking(move || inputs.snapshot()).await,
            Ok(Ok(snapshot)) if snapshot.version == loaded.report().snapshot.version
        )
}

/// Refuses `loaded` if it has lost something that its predecessor has. A bad line is not such a loss.
fn check_successor(
    slot: &Slot,
    loaded: &dyn AnyLoaded,
    predecessor: &Slot,
    serving: Option<&dyn AnyLoaded>,
) -> std::result::Result<(), Problem> {
    let is_lost_file = |problem: &&Problem| problem.scope != Scope::Line;
    let known = predecessor.problems();
    let was_lost = |path: &str| known.iter().filter(is_lost_file).any(|old| old.path == path);
    let problems = [loaded.report().problems.clone(), loaded.part().later_problems()].concat();
    if let Some(lost) = problems.iter().filter(is_lost_file).find(|lost| !was_lost(&lost.path)) {
        return Err(lost.clone());
    }
    let loss = serving.and_then(|serving| loaded.part().regression_from(serving.part()));
    loss.map_or(Ok(()), |loss| Err(Problem::new(slot.inputs.path(), loss)))
}
