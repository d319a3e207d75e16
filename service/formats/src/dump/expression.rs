//! Values, variables and conditions: the arithmetic and logic that update scripts use.

use std::cmp::Ordering;

use rustc_hash::FxHashMap;
use sqlparser::ast::{self, BinaryOperator, Expr, InTarget, UnaryOperator};
use sqlparser::dialect::MySqlDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, Tokenizer};

use super::cursor::{Cursor, cells};
use super::value::{Value, excerpt};

/// Bounds on what is parsed. A chain of operators makes a tree as deep as it is long, which is walked on the stack.
const MAX_BYTES: usize = 1 << 18;
const MAX_OPERATORS: usize = 1000;
const MAX_NESTING: usize = 16;

type Outcome = Result<Value<'static>, String>;

/// Gives the value of a column.
pub(crate) type Columns<'a> = &'a dyn Fn(&str) -> Outcome;

fn parse_with<T>(text: &str, read: impl FnOnce(&mut Parser) -> Result<T, ParserError>) -> Result<T, String> {
    let fail = |why: &str| format!("{} is {why}", excerpt(text));
    if text.len() > MAX_BYTES {
        return Err(fail("too long"));
    }
    let tokens = Tokenizer::new(&MySqlDialect {}, text).tokenize().map_err(|_| fail("not valid SQL"))?;
    let is_plain = |token: &&Token| matches!(token, Token::Whitespace(_) | Token::Number(..) | Token::Comma);
    if tokens.iter().filter(|token| !is_plain(token)).count() > MAX_OPERATORS {
        return Err(fail("too long"));
    }
    let mut parser = Parser::new(&MySqlDialect {}).with_recursion_limit(MAX_NESTING).with_tokens(tokens);
    let parsed = read(&mut parser).map_err(|_| fail("not valid SQL"))?;
    match parser.next_token().token {
        Token::EOF => Ok(parsed),
        token => Err(format!("{} is not supported in {}", excerpt(&token.to_string()), excerpt(text))),
    }
}

pub(crate) fn column_names(text: &str) -> Result<Vec<String>, String> {
    parse_with(text, |parser| parser.parse_comma_separated(|parser| Ok(parser.parse_identifier()?.value)))
}

/// A value, or the condition after a `WHERE`.
pub(crate) fn parse(text: &str) -> Result<Expr, String> {
    parse_with(text, |parser| parser.parse_expr())
}

/// Each column with its new value.
pub(crate) type Assignments = Vec<(String, Expr)>;

/// What follows the `SET` of an insert or an update, with its `WHERE` if it has one.
pub(crate) fn assignments(text: &str) -> Result<(Assignments, Option<Expr>), String> {
    parse_with(text, |parser| {
        let assignments = parser.parse_comma_separated(|parser| {
            let mut name = parser.parse_identifier()?;
            while parser.consume_token(&Token::Period) {
                name = parser.parse_identifier()?;
            }
            parser.expect_token(&Token::Eq)?;
            Ok((name.value, parser.parse_expr()?))
        })?;
        let condition = parser.parse_keyword(Keyword::WHERE).then(|| parser.parse_expr()).transpose()?;
        // An order only keeps renumbered points from clashing on the way, and here they all move at once.
        if parser.parse_keywords(&[Keyword::ORDER, Keyword::BY]) {
            parser.parse_comma_separated(|parser| parser.parse_order_by_expr())?;
        }
        Ok((assignments, condition))
    })
}

/// The column that `expr` is, if it is one.
pub(crate) fn column(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Identifier(name) if !name.value.starts_with('@') => Some(&name.value),
        Expr::CompoundIdentifier(names) => names.last().map(|name| name.value.as_str()),
        _ => None,
    }
}

/// A script's `@` variables, in lower case. One that could not be worked out keeps the reason, for when it is used.
#[derive(Default)]
pub(crate) struct Variables(FxHashMap<String, Outcome>);

impl Variables {
    /// Runs what follows a `SET`.
    pub(crate) fn assign(&mut self, cursor: Cursor) {
        for assignment in cells(cursor.rest()) {
            let Some((name, text)) = assignment.split_once('=') else { continue };
            let name = name.trim_end_matches(':').trim_end();
            if name.starts_with('@') {
                let value = parse(text).and_then(|expr| self.constant(&expr));
                // Only the first cause in a chain of variables is worth telling.
                let explain = |cause: String| match cause.starts_with('@') {
                    true => cause,
                    false => format!("{name} could not be set on line {}: {cause}", cursor.line),
                };
                self.0.insert(name.to_lowercase(), value.map_err(explain));
            }
        }
    }

    /// A `SELECT` that assigns variables needs the database, so their old values must not be used.
    pub(crate) fn forget_selected(&mut self, cursor: Cursor) {
        let text = cursor.rest().to_lowercase();
        let into = text.find("into").unwrap_or(text.len());
        for (at, _) in text.match_indices('@') {
            let mut after = Cursor::new(&text[at + 1..], 0);
            if let Some(name) = after.name().filter(|_| at > into || after.rest().starts_with(":=")) {
                let cause = format!("@{name} is set on line {} by a SELECT, which needs a database", cursor.line);
                self.0.insert(format!("@{name}"), Err(cause));
            }
        }
    }

    /// The value of one cell of a row. Nearly all are plain, and skip the parser.
    pub(crate) fn cell<'a>(&self, text: &'a str) -> Result<Value<'a>, String> {
        let quoted = text.strip_prefix('\'').and_then(|text| text.strip_suffix('\''));
        if let Some(number) = text.parse().ok().filter(|number: &f64| number.is_finite()) {
            Ok(Value::Number(number))
        } else if text.eq_ignore_ascii_case("null") || text == "\\N" || text.eq_ignore_ascii_case("default") {
            Ok(Value::Null)
        } else if let Some(plain) = quoted.filter(|text| !text.contains(['\'', '\\'])) {
            Ok(Value::text(plain))
        } else {
            self.constant(&parse(text)?)
        }
    }

    /// The value of an expression that has no columns.
    pub(crate) fn constant(&self, expr: &Expr) -> Outcome {
        self.evaluate(expr, &|name| Err(format!("{} is not a number", excerpt(name))))
    }

    /// Whether a condition holds. As in SQL, null is neither true nor false.
    pub(crate) fn truth(&self, expr: &Expr, columns: Columns) -> Result<Option<bool>, String> {
        Ok(self.evaluate(expr, columns)?.number()?.map(|number| number != 0.0))
    }

    pub(crate) fn evaluate(&self, expr: &Expr, columns: Columns) -> Outcome {
        if let Some(name) = column(expr) {
            return columns(name);
        }
        let value = |expr: &Expr| self.evaluate(expr, columns);
        let truth = |expr: &Expr| self.truth(expr, columns);
        let is = |left: &Expr, right: &Expr, test: fn(Ordering) -> bool| {
            Ok(compare(&value(left)?, &value(right)?)?.map(test))
        };
        let answer = match expr {
            Expr::Value(literal) => return constant_value(&literal.value),
            Expr::Identifier(name) => {
                let known = self.0.get(&name.value.to_lowercase()).cloned();
                return known.unwrap_or_else(|| Err(format!("{} is not set", name.value)));
            }
            Expr::Nested(inner) | Expr::UnaryOp { op: UnaryOperator::Plus, expr: inner } => return value(inner),
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => {
                return arithmetic(&Value::Number(0.0), &BinaryOperator::Minus, &value(expr)?);
            }
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => truth(expr)?.map(|holds| !holds),
            Expr::IsNull(inner) => Some(value(inner)? == Value::Null),
            Expr::IsNotNull(inner) => Some(value(inner)? != Value::Null),
            Expr::Between { expr, negated, low, high } => {
                let within = join(false, [is(expr, low, Ordering::is_ge), is(expr, high, Ordering::is_le)])?;
                within.map(|within| within != *negated)
            }
            Expr::In { expr, target: InTarget::List(list), negated, .. } => {
                let sought = value(expr)?;
                let matches = list.iter().map(|item| Ok(compare(&sought, &value(item)?)?.map(Ordering::is_eq)));
                join(true, matches)?.map(|found| found != *negated)
            }
            Expr::BinaryOp { left, op, right } => match op {
                BinaryOperator::And => join(false, [truth(left), truth(right)])?,
                BinaryOperator::Or => join(true, [truth(left), truth(right)])?,
                BinaryOperator::Eq => is(left, right, Ordering::is_eq)?,
                BinaryOperator::NotEq => is(left, right, Ordering::is_ne)?,
                BinaryOperator::Lt => is(left, right, Ordering::is_lt)?,
                BinaryOperator::LtEq => is(left, right, Ordering::is_le)?,
                BinaryOperator::Gt => is(left, right, Ordering::is_gt)?,
                BinaryOperator::GtEq => is(left, right, Ordering::is_ge)?,
                _ => return arithmetic(&value(left)?, op, &value(right)?),
            },
            _ => return Err(UNSUPPORTED.to_owned()),
        };
        Ok(answer.map_or(Value::Null, |holds| Value::Number(holds.into())))
    }
}

const UNSUPPORTED: &str =
    "only numbers, text, variables, arithmetic and comparisons can be worked out, and no subquery or function";

fn constant_value(literal: &ast::Value) -> Outcome {
    match literal {
        ast::Value::Null => Ok(Value::Null),
        ast::Value::Boolean(holds) => Ok(Value::Number((*holds).into())),
        ast::Value::Number(digits, _) => Ok(Value::text(digits.as_str()).number()?.map_or(Value::Null, Value::Number)),
        ast::Value::SingleQuotedString(text) | ast::Value::DoubleQuotedString(text) => Ok(Value::text(text.clone())),
        _ => Err(UNSUPPORTED.to_owned()),
    }
}

/// `OR` if `decisive` is true, otherwise `AND`. A decisive part settles it even if another cannot be worked out.
fn join(decisive: bool, parts: impl IntoIterator<Item = Result<Option<bool>, String>>) -> Result<Option<bool>, String> {
    let mut answer = Ok(Some(!decisive));
    for part in parts {
        match part {
            Ok(Some(holds)) if holds == decisive => return part,
            Ok(Some(_)) => {}
            Ok(None) | Err(_) => answer = answer.and(part),
        }
    }
    answer
}

fn compare(left: &Value, right: &Value) -> Result<Option<Ordering>, String> {
    if let (Value::Text(left), Value::Text(right)) = (left, right) {
        return Ok(Some(left.to_lowercase().cmp(&right.to_lowercase())));
    }
    Ok(left.number()?.partial_cmp(&right.number()?).filter(|_| *left != Value::Null && *right != Value::Null))
}

fn arithmetic(left: &Value, operator: &BinaryOperator, right: &Value) -> Outcome {
    let (Some(left), Some(right)) = (left.number()?, right.number()?) else { return Ok(Value::Null) };
    Ok(Value::Number(match operator {
        BinaryOperator::Plus => left + right,
        BinaryOperator::Minus => left - right,
        BinaryOperator::Multiply => left * right,
        BinaryOperator::Divide | BinaryOperator::MyIntegerDivide | BinaryOperator::Modulo if right == 0.0 => {
            return Err("division by zero".to_owned());
        }
        BinaryOperator::Divide => left / right,
        BinaryOperator::MyIntegerDivide => (left / right).trunc(),
        BinaryOperator::Modulo => left % right,
        BinaryOperator::BitwiseOr => (left as i64 | right as i64) as f64,
        BinaryOperator::BitwiseAnd => (left as i64 & right as i64) as f64,
        _ => return Err(UNSUPPORTED.to_owned()),
    }))
}
