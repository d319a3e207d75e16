//! Cuts a check of all a map's patrols into pages. The cuts depend on the data and the limits alone.

use prost::Message;
use waypost_engine::budget::Budget;
use waypost_formats::patrols::StoredPatrol;
use waypost_proto::v1;

use crate::error::{Error, Result};
use crate::settings::Limits;

/// Bounds the work that costs no expansions, such as snapping the routes of other maps.
const POINTS_A_PAGE: usize = 100_000;
/// A report's tag and length.
const FRAMING_BYTES: usize = 6;

/// How much one page may take.
#[derive(Clone, Copy)]
pub(super) struct PageSize {
    bytes: usize,
    expansions: u64,
}

impl PageSize {
    pub(super) fn new(limits: &Limits) -> Self {
        Self { bytes: limits.message_bytes as usize / 2, expansions: limits.call_expansions }
    }

    /// Adds to `reply` the reports of the page that `token` names, and the next token. Every page takes at least one
    /// patrol, so that the pages end.
    pub(super) fn fill(
        self,
        reply: &mut v1::CheckPatrolsResponse,
        token: &str,
        patrols: &[&StoredPatrol],
        budget: &mut Budget,
        mut report: impl FnMut(&StoredPatrol, &mut Budget) -> Result<Option<v1::PatrolReport>>,
    ) -> Result<()> {
        let start = read_token(token, &reply.map_version)?;
        // The token holds the version again, and a number.
        let mut bytes = reply.encoded_len() + reply.map_version.len() + 24;
        let mut points = 0;
        for (index, stored) in patrols.iter().enumerate().skip(start) {
            let found = report(stored, budget)?;
            bytes += found.as_ref().map_or(0, |found| found.encoded_len() + FRAMING_BYTES);
            points += stored.route.as_ref().map_or(1, |route| route.points().len());
            // A patrol that used up the call's expansions is checked afresh, at the start of the next page.
            if index > start && (bytes > self.bytes || points > POINTS_A_PAGE || budget.spent() >= self.expansions) {
                reply.next_page_token = format!("{index}:{}", reply.map_version);
                break;
            }
            reply.reports.extend(found);
        }
        Ok(())
    }
}

/// The index of a page's first patrol, which means nothing in another version of the data.
fn read_token(token: &str, version: &str) -> Result<usize> {
    match token.split_once(':').map(|(index, of)| (index.parse(), of)) {
        None if token.is_empty() => Ok(0),
        Some((Ok(index), of)) if of == version => Ok(index),
        _ => Err(Error::invalid("page_token", "is not from this version of the map and its patrols: start again")),
    }
}
