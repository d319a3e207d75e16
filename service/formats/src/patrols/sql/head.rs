//! Which patrol table a `DELETE` or an `UPDATE` changes, among the tables and aliases that it lists.

use crate::dump::cursor::{Cursor, cells};
use crate::patrols::schema::Table;

const MODIFIERS: [&str; 3] = ["low_priority", "quick", "ignore"];
/// What can follow the tables of a `DELETE`.
const CLAUSES: [&str; 4] = ["where", "order", "limit", "returning"];
const NOT_ALIASES: [&str; 14] = [
    "join",
    "inner",
    "left",
    "right",
    "cross",
    "natural",
    "straight_join",
    "on",
    "using",
    "use",
    "force",
    "ignore",
    "partition",
    "from",
];

/// A patrol table that a statement changes.
#[derive(Clone, Copy)]
pub(super) struct Changed<'a> {
    pub(super) table: Table,
    /// What its columns are qualified with: its alias, or else its name.
    pub(super) qualifier: &'a str,
    /// Whether other tables have a say, which takes a database.
    pub(super) is_joined: bool,
}

/// The tables that lose rows, and the clauses after them.
pub(super) fn of_delete(mut cursor: Cursor<'_>) -> (Vec<Changed<'_>>, Cursor<'_>) {
    cursor.skip_keywords(&MODIFIERS);
    let (head, rest) = cursor.split_before(&CLAUSES);
    // `DELETE a FROM t a`, `DELETE FROM a USING t a` or `DELETE FROM t`.
    let (mut losers, mut tables) = head.split_before(&["from"]);
    tables.keyword("from");
    if losers.rest().is_empty() {
        let (before, mut after) = tables.split_before(&["using"]);
        (losers, tables) = if after.keyword("using") { (before, after) } else { (tables, tables) };
    } else if tables.rest().is_empty() {
        tables = losers;
    }
    let loses = |changed: &Changed| {
        let mut words = losers.rest().split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        words.any(|word| word.eq_ignore_ascii_case(changed.qualifier))
    };
    (listed(tables).into_iter().filter(loses).collect(), rest)
}

/// The tables whose columns are assigned, and the rest from `SET` on.
pub(super) fn of_update(mut cursor: Cursor<'_>) -> (Vec<Changed<'_>>, Cursor<'_>) {
    cursor.skip_keywords(&MODIFIERS);
    let (head, rest) = cursor.split_before(&["set"]);
    let is_assigned = |changed: &Changed| {
        let mut assignments = rest.split_before(&CLAUSES).0;
        assignments.keyword("set");
        cells(assignments.rest()).into_iter().any(|assignment| {
            let target = assignment.split('=').next().unwrap_or_default();
            let mut names = target.rsplit('.').map(|name| name.trim().trim_matches('`'));
            names.next().and_then(|column| changed.table.field(column)).is_some()
                && names.next().is_none_or(|qualifier| qualifier.eq_ignore_ascii_case(changed.qualifier))
        })
    };
    (listed(head).into_iter().filter(|changed| !changed.is_joined || is_assigned(changed)).collect(), rest)
}

/// The patrol tables in a list of tables and joins.
fn listed(mut cursor: Cursor<'_>) -> Vec<Changed<'_>> {
    let mut tables = Vec::new();
    let mut is_first = true;
    let mut expects_table = true;
    while !cursor.rest().is_empty() {
        if cursor.eat(',') || cursor.eat('(') || cursor.keyword("join") || cursor.keyword("straight_join") {
            expects_table = true;
        } else if let Some(name) = cursor.table_name() {
            if let Some(table) = Table::named(name).filter(|_| expects_table) {
                cursor.keyword("as");
                let alias = if cursor.is_at(&NOT_ALIASES) { None } else { cursor.name() };
                let is_joined = !is_first || !cursor.rest().is_empty();
                tables.push(Changed { table, qualifier: alias.unwrap_or(name), is_joined });
            }
            expects_table = false;
        } else {
            cursor.skip_piece();
        }
        is_first = false;
    }
    tables
}
