//! Replacing one generation by the next, without losing a map to a broken file.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use metrics::counter;

use super::{Asset, Catalog, Generation, Lazy, MapEntry, Sources};
use crate::data::Problem;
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

enum Change {
    None,
    Updated,
    Kept,
}

/// A reload in progress.
struct Reload<'a> {
    catalog: &'a Catalog,
    changes: Changes,
    problems: Vec<Problem>,
    /// Run once the new generation is in place.
    retirements: Vec<BoxFuture<'a, ()>>,
}

impl Catalog {
    /// Scans again. It finishes even if the caller gives up.
    pub(crate) async fn reload(self: &Arc<Self>) -> Result<Arc<Changes>> {
        let (catalog, started_before) = (self.clone(), self.scans_started.load(Ordering::Acquire));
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
        let (old, sources) = (self.current(), self.sources.clone());
        let old_content = old.content.clone();
        let mut new = tokio::task::spawn_blocking(move || scan_again(&sources, old_content))
            .await
            .map_err(|_| Error::internal())??;

        // Loading one successor can evict another's predecessor, which may yet have to stay.
        let _maps: Vec<_> = old.maps.values().filter_map(|entry| entry.data.peek()).collect();
        let _decks: Vec<_> = old.transports.models.values().filter_map(|model| model.mesh.peek()).collect();
        let mut reload =
            Reload { catalog: self, changes: Changes::default(), problems: Vec::new(), retirements: Vec::new() };
        reload.carry_maps(&old, &mut new).await;
        reload.carry_decks(&old, &mut new).await;
        for (before, tables) in old.tables.iter().zip(&mut new.tables) {
            reload.carry(before, tables).await;
        }
        for (number, before) in old.patrols.iter().enumerate() {
            match new.patrols.get_mut(number) {
                Some(source) => _ = reload.carry(before, source).await,
                None => reload.retire(before),
            }
        }
        let Reload { changes, problems, retirements, .. } = reload;
        new.scan_problems.extend(problems);
        for Problem { path, message, .. } in new.scan_problems.iter().filter(|new| !old.scan_problems.contains(new)) {
            tracing::warn!(path, "{message}");
        }
        *self.current.write() = Arc::new(new);
        for retirement in retirements {
            retirement.await;
        }
        self.preload().await;

        counter!("waypost_reloads_total").increment(1);
        let Changes { added, updated, removed, kept } = &changes;
        tracing::info!(?added, ?updated, ?removed, ?kept, "reloaded");
        Ok(changes)
    }
}

fn scan_again(sources: &Sources, old_content: Content) -> Result<Generation> {
    // A lost mount must not empty the catalog.
    for folder in &sources.folders {
        if let Err(error) = folder.read_dir() {
            let problem = Problem::new(folder, format_args!("{error}; nothing was reloaded"));
            tracing::warn!(path = problem.path, "{}", problem.message);
            return Err(Error::new(Reason::DataBroken, problem));
        }
    }
    let Some(file) = sources.settings.iter().find(|file| file.is_file()) else {
        return Ok(Generation::scan(sources, Settings::default().take_content()));
    };
    Ok(match Settings::read(file) {
        Ok(mut settings) => Generation::scan(sources, settings.take_content()),
        Err(error) => {
            let mut generation = Generation::scan(sources, Content { file: file.clone(), ..old_content });
            let message = format_args!("the old settings stay: {}", error.root_cause());
            generation.scan_problems.push(Problem::new(file, message));
            generation
        }
    })
}

impl<'a> Reload<'a> {
    async fn carry_maps(&mut self, old: &Generation, new: &mut Generation) {
        for (name, entry) in &mut new.maps {
            let Some(before) = old.maps.get(name) else {
                self.changes.added.push(name.clone());
                continue;
            };
            match self.carry(&before.data, &mut entry.data).await {
                Change::None => {}
                Change::Updated => self.changes.updated.push(name.clone()),
                Change::Kept => {
                    entry.format = before.format;
                    self.changes.kept.push(name.clone());
                }
            }
        }
        let missing: Vec<&MapEntry> = old.maps.values().filter(|entry| new.get(&entry.name).is_none()).collect();
        for entry in missing {
            // A file that is being copied can be too short to recognise.
            let path = entry.data.path();
            let is_unrecognised =
                path.is_file() && path != new.content.file && new.maps.values().all(|other| other.data.path() != path);
            if is_unrecognised && entry.data.pin().is_some() {
                self.problems.push(Problem::new(path, "it is no longer a map file; the loaded data stays"));
                new.aliases.extend(entry.aliases.iter().map(|alias| (alias.clone(), entry.name.clone())));
                new.maps.insert(entry.name.clone(), entry.clone());
                self.changes.kept.push(entry.name.clone());
            } else {
                self.retire(&entry.data);
                self.changes.removed.push(entry.name.clone());
            }
        }
    }

    async fn carry_decks(&mut self, old: &Generation, new: &mut Generation) {
        for (name, before) in &old.transports.models {
            match new.transports.models.get_mut(name) {
                Some(model) => _ = self.carry(&before.mesh, &mut model.mesh).await,
                None => self.retire(&before.mesh),
            }
        }
    }

    /// Leaves in `new` whichever of the two should be served.
    async fn carry<T: Asset>(&mut self, old: &Arc<Lazy<T>>, new: &mut Arc<Lazy<T>>) -> Change {
        if old.is_same_as(new) {
            *new = old.clone();
            return Change::None;
        }
        // What is in use is replaced only by something that is as whole, and as fast.
        if let Some(serving) = old.peek() {
            let cache = &self.catalog.cache;
            match cache.load(new).await.and_then(|loaded| check_successor(new, loaded, &serving)) {
                Ok(loaded) if loaded.version().is_some() && loaded.version() == serving.version() => {
                    old.stand_for(new);
                    self.retire(&std::mem::replace(new, old.clone()));
                    return Change::None;
                }
                Ok(_) if serving.needs_index() => {}
                Ok(_) => cache.finish(new).await,
                Err(fault) => {
                    old.pin();
                    self.problems
                        .push(Problem { message: format!("{}; the loaded data stays", fault.message), ..fault });
                    self.retire(&std::mem::replace(new, old.clone()));
                    return Change::Kept;
                }
            }
            old.pin();
        }
        self.retire(old);
        Change::Updated
    }

    fn retire<T: Asset>(&mut self, lazy: &Arc<Lazy<T>>) {
        let (cache, lazy) = (&self.catalog.cache, lazy.clone());
        self.retirements.push(async move { cache.retire(&lazy).await }.boxed());
    }
}

/// Refuses `loaded` if it has lost something that `serving` has. A bad line is not such a loss.
fn check_successor<T: Asset>(lazy: &Lazy<T>, loaded: Arc<T>, serving: &T) -> std::result::Result<Arc<T>, Problem> {
    let known = serving.problems();
    let is_newly_lost =
        |found: &Problem| !found.is_one_line && known.iter().all(|old| old.is_one_line || old.path != found.path);
    let lost_file = loaded.problems().into_iter().find(is_newly_lost);
    lost_file.or_else(|| Some(Problem::new(lazy.path(), loaded.regression_from(serving)?))).map_or(Ok(loaded), Err)
}
