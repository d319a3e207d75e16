//! Stored procedures, as far as update scripts use them: one body, called once, under a guard against a second run.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::cursor::Cursor;
use super::statements::{Statement, Statements};

/// Words that begin something which only a database can follow.
const CONTROL: [&str; 10] = ["if", "else", "elseif", "case", "while", "repeat", "loop", "leave", "iterate", "call"];

/// Gives `run` the statements of a script, with those of a procedure in the place of its call. A statement with a fault
/// stands for one that `matters` and cannot be followed.
pub(crate) fn unfold(text: &str, matters: impl Fn(&str) -> bool, mut run: impl FnMut(Statement)) {
    let mut defined: Vec<(String, Statement)> = Vec::new();
    // The procedures that have been run, and whether a variable holds a statement that matters.
    let (mut spent, mut has_dynamic) = (FxHashSet::default(), false);
    let refuse = |line, cause| Statement { text: Cow::Borrowed(""), line, fault: Some((line, cause)) };
    for statement in Statements::new(text) {
        let mut cursor = Cursor::new(&statement.text, statement.line);
        if cursor.keyword("call") {
            let name = cursor.table_name().unwrap_or_default().to_ascii_lowercase();
            match defined.iter().position(|(own, _)| *own == name).map(|index| defined.swap_remove(index).1) {
                Some(procedure) => {
                    spent.insert(name);
                    match body(&procedure) {
                        Some(statements) => statements.into_iter().for_each(&mut run),
                        None => run(refuse(procedure.line, NOT_FOLLOWED)),
                    }
                }
                None if spent.contains(&name) => run(refuse(statement.line, NOT_FOLLOWED)),
                None => run(statement),
            }
            continue;
        }
        let mut kind = cursor.split_before(&["table", "procedure", "function", "trigger", "event", "view", "index"]).1;
        // A dump makes its triggers after its rows, so they change none.
        let is_routine = cursor.is_at(&["create"]) && kind.is_at(&["procedure", "function", "event"]);
        let procedure = (is_routine && kind.keyword("procedure"))
            .then(|| kind.table_name().unwrap_or_default().to_ascii_lowercase())
            .inspect(|name| _ = spent.remove(name));
        let has = |words: &[&'static str]| mentions(&statement.text, words.iter().copied());
        let is_opaque = is_routine
            || cursor.is_at(&["prepare", "execute", "begin", "rename"])
            || (cursor.is_at(&["alter"]) && has(&["rename"]) && !has(&["column", "index", "key"]));
        has_dynamic |= cursor.is_at(&["set"]) && has(&["insert", "update", "delete"]) && matters(&statement.text);
        let runs_dynamic = cursor.is_at(&["execute"]) && std::mem::take(&mut has_dynamic);
        if !(runs_dynamic || (is_opaque && matters(&statement.text))) {
            run(statement);
        } else if let Some(name) = procedure {
            defined.push((name, statement));
        } else {
            run(refuse(statement.line, NOT_FOLLOWED));
        }
    }
    defined.into_iter().for_each(|(_, procedure)| run(refuse(procedure.line, NOT_CALLED)));
}

const NOT_FOLLOWED: &str = "this changes a table in a way that only a database can follow, so it is not applied; run it \
    there and dump the table again, or write it as plain statements";
const NOT_CALLED: &str =
    "the procedure is not called later in this file, so it is not applied; add a CALL, or remove it";

/// `None` if it has parameters, or any control but one guard that holds on a first run.
fn body(procedure: &Statement) -> Option<Vec<Statement<'static>>> {
    let mut cursor = Cursor::new(&procedure.text, procedure.line).split_before(&["procedure"]).1;
    cursor.keyword("procedure");
    cursor.table_name()?;
    cursor.group().filter(|parameters| parameters.text.trim().is_empty())?;
    let mut cursor = cursor.split_before(&["begin"]).1;
    cursor.keyword("begin").then_some(())?;
    // vMaNGOS counts the update's row in `migrations` first.
    let (mut counts_migrations, mut has_guard) = (false, false);
    let mut statements = Vec::new();
    for Statement { text, line, fault } in Statements::new(cursor.rest()) {
        let mut own = Cursor::new(&text, cursor.line + line - 1);
        counts_migrations |= own.is_at(&["set", "select", "if"]) && text.to_lowercase().contains("migrations");
        if !has_guard && own.keyword("if") {
            let (condition, rest) = own.split_before(&["then"]);
            let condition = condition.rest().to_lowercase().replace(char::is_whitespace, "");
            let is_first_run = counts_migrations && (condition.ends_with("=0") || condition.starts_with("notexists"));
            (is_first_run || ["1", "1=1", "true"].contains(&&*condition)).then_some(())?;
            (own, has_guard) = (rest, true);
            own.keyword("then");
        }
        if own.is_at(&CONTROL) || own.rest().split_whitespace().next().is_some_and(|word| word.ends_with(':')) {
            return None;
        }
        let fault = fault.map(|(line, cause)| (cursor.line + line - 1, cause));
        statements.push(Statement { text: Cow::Owned(own.rest().to_owned()), line: own.line, fault });
    }
    Some(statements)
}

/// Whether `text` has one of `names` as a word of its own, in any letter case.
pub(crate) fn mentions(text: &str, names: impl Iterator<Item = &'static str> + Clone) -> bool {
    let mut words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.any(|word| names.clone().any(|name| name.eq_ignore_ascii_case(word)))
}
