//! The curves of a map, by id.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::segment::Segment;
use super::{CurveError, CurveId, CurveRecord, Damage, NO_CURVE};

/// A curve that passed its checks.
#[derive(Debug)]
pub struct Curve {
    /// See [`CurveId::Object`].
    pub object_id: i32,
    /// See [`CurveId::Global`]. May be [`NO_CURVE`].
    pub global_id: i32,
    /// The curve that follows in a chain, or [`NO_CURVE`].
    pub next_global_id: i32,
    /// The rider's animation; empty for the default.
    pub action_name: String,
    /// Whether its file has NaN for some anchors or lengths, which were worked out from its points.
    pub is_repaired: bool,
    /// Never empty.
    pub(super) segments: Box<[Segment]>,
}

impl Curve {
    fn new(file: &str, mut record: CurveRecord) -> Result<Self, Damage> {
        let is_repaired = record.repair();
        let segments = record.checked_segments().map_err(|cause| {
            let ids: Vec<_> = ids(&record).map(|id| id.to_string()).collect();
            Damage { file: file.to_owned(), cause: format!("the curve with {} is damaged: {cause}", ids.join(" and ")) }
        })?;
        let CurveRecord { object_id, global_id, next_global_id, action_name, .. } = record;
        Ok(Self { object_id, global_id, next_global_id, action_name, is_repaired, segments })
    }
}

fn ids(record: &CurveRecord) -> impl Iterator<Item = CurveId> + use<> {
    let global = (record.global_id != NO_CURVE).then_some(CurveId::Global(record.global_id));
    global.into_iter().chain([CurveId::Object(record.object_id)])
}

/// The curves of one or more files. Of two with one id, the first stays. Clones share the curves.
#[derive(Clone, Debug, Default)]
pub struct CurveBank {
    curves: Vec<Arc<Result<Curve, Damage>>>,
    indices: BTreeMap<CurveId, usize>,
    unreadable: Vec<Damage>,
}

impl CurveBank {
    /// Checks the records of `file`. A damaged one is kept as its error, and costs no other.
    pub fn new(file: &str, records: impl IntoIterator<Item = CurveRecord>) -> Self {
        let mut bank = Self::default();
        for record in records {
            for id in ids(&record) {
                bank.indices.entry(id).or_insert(bank.curves.len());
            }
            bank.curves.push(Arc::new(Curve::new(file, record)));
        }
        bank
    }

    /// Stands for a file that could not be read, so that an id which is found nowhere else is blamed on it.
    pub fn unreadable(file: String, cause: String) -> Self {
        Self { unreadable: vec![Damage { file, cause }], ..Self::default() }
    }

    /// Adds the curves of `fallback`, under the ids that are still free.
    ///
    /// A map's bank is `own_navigate.or(&path_sev).or(&top_level_navigate)`.
    #[must_use]
    pub fn or(mut self, fallback: &Self) -> Self {
        for (&id, index) in &fallback.indices {
            self.indices.entry(id).or_insert(self.curves.len() + index);
        }
        self.curves.extend_from_slice(&fallback.curves);
        self.unreadable.extend_from_slice(&fallback.unreadable);
        self
    }

    /// The curve that `id` names.
    pub(super) fn get(&self, id: CurveId) -> Result<&Curve, CurveError> {
        self.find(id)?.ok_or_else(|| CurveError::NotFound { id, near: self.neighbours(id) })
    }

    /// Every curve in file order, damaged or not.
    pub fn curves(&self) -> impl ExactSizeIterator<Item = Result<&Curve, &Damage>> {
        self.curves.iter().map(|curve| Result::as_ref(curve))
    }

    /// The files that could not be read, then the damaged curves.
    pub fn damage(&self) -> impl Iterator<Item = &Damage> {
        self.unreadable.iter().chain(self.curves().filter_map(Result::err))
    }

    /// Heap bytes held, those shared with other banks included.
    pub fn memory_bytes(&self) -> usize {
        let sound = self.curves().flatten().map(|curve| size_of_val(&*curve.segments) + curve.action_name.len());
        let damaged = self.damage().map(|damage| damage.file.len() + damage.cause.len());
        // A tree's nodes are at least half full.
        let index = 2 * self.indices.len() * size_of::<(CurveId, usize)>();
        let entries = self.curves.len() * (size_of::<Result<Curve, Damage>>() + 3 * size_of::<usize>());
        sound.chain(damaged).sum::<usize>() + index + entries
    }

    pub(super) fn find(&self, id: CurveId) -> Result<Option<&Curve>, Damage> {
        match self.indices.get(&id) {
            Some(&index) => Result::as_ref(&self.curves[index]).map(Some).map_err(Damage::clone),
            None => self.unreadable.first().cloned().map_or(Ok(None), Err),
        }
    }

    fn neighbours(&self, id: CurveId) -> Vec<i32> {
        let either_side = [self.indices.range(..id).next_back(), self.indices.range(id..).next()];
        let same_kind = |(&other, _)| match (id, other) {
            (CurveId::Global(_), CurveId::Global(near)) | (CurveId::Object(_), CurveId::Object(near)) => Some(near),
            _ => None,
        };
        either_side.into_iter().flatten().filter_map(same_kind).collect()
    }
}
