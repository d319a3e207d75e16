//! Reading the tables of patrols and links in a MariaDB or MySQL database. Its URL is in no message and no log.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Opts, OptsBuilder, Value};
use waypost_formats::{links, patrols};
use xxhash_rust::xxh3::Xxh3;

use crate::data::{DataFile, Problem};
use crate::settings::Secret;

/// What problems call the database.
pub(super) const LABEL: &str = "patrols.database";

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// For each reply, so that a large table can take longer in all.
const REPLY_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_ROWS: usize = 10_000_000;

/// What takes the rows of some tables.
pub(super) trait Rows {
    fn table_names() -> impl Iterator<Item = &'static str>;

    /// What takes each row of one table, which problems call `source`. `None` is null.
    fn table(&mut self, source: &str, table: &str, columns: &[String]) -> impl FnMut(&[Option<String>]);
}

impl Rows for patrols::Collector {
    fn table_names() -> impl Iterator<Item = &'static str> {
        patrols::table_names()
    }

    fn table(&mut self, source: &str, table: &str, columns: &[String]) -> impl FnMut(&[Option<String>]) {
        let mut rows = self.add_table(source, table, columns, None);
        move |values| rows.push(values)
    }
}

impl Rows for links::Collector {
    fn table_names() -> impl Iterator<Item = &'static str> {
        links::table_names()
    }

    fn table(&mut self, source: &str, table: &str, columns: &[String]) -> impl FnMut(&[Option<String>]) {
        move |values| self.add_row(source, table, columns, values)
    }
}

/// Blocks until it has read every table, or failed: half of the routes would be worse than the last good ones.
/// Returns a hash of the rows that does not depend on their order.
pub(super) fn read(url: &Secret, authority: Option<&Path>, collector: &mut impl Rows) -> Result<u64, Problem> {
    let read = options(url.expose(), authority)
        .and_then(|options| tokio::runtime::Handle::current().block_on(read_tables(options, collector)));
    read.map_err(|error| {
        let cause = error.root_cause().to_string();
        let advice = if cause.contains("UnknownIssuer") {
            "; name the authority that signed its certificate in patrols.database_ca"
        } else if cause.contains("not valid for name") {
            "; if its certificate names no host, as MySQL's own does not, add verify_identity=false to the URL"
        } else {
            ""
        };
        Problem::new(Path::new(LABEL), format_args!("{error}: {cause}{advice}"))
    })
}

fn options(url: &str, authority: Option<&Path>) -> anyhow::Result<OptsBuilder> {
    let url = url.strip_prefix("mariadb://").map_or(url.to_owned(), |rest| format!("mysql://{rest}"));
    let refuse = |advice| anyhow!("{advice}").context("the URL cannot be used");
    if has_split_password(&url) {
        return Err(refuse("in its password, write / as %2F, # as %23, ? as %3F and @ as %40"));
    }
    let separator = if url.contains('?') { '&' } else { '?' };
    let url = if authority.is_some() { format!("{url}{separator}require_ssl=true") } else { url };
    // The parser's own errors quote parts of the URL.
    let parsed = Opts::from_url(&url).ok().filter(|options| options.db_name().is_some());
    let parsed = parsed.ok_or_else(|| refuse("write it as mysql://USER:PASSWORD@HOST:PORT/DATABASE"))?;
    let options = OptsBuilder::from_opts(parsed.clone()).prefer_socket(false);
    let Some(authority) = authority else { return Ok(options) };

    let pem = DataFile::at(authority).map_err(|problem| anyhow!(problem.message)).and_then(|file| Ok(file.bytes()?));
    let pem = pem.context("cannot read the file of patrols.database_ca")?;
    let tls = parsed.ssl_opts().context("patrols.database_ca needs a URL that ends in its database or its options")?;
    // mysql_async forgives a wrong name by looking for this word in the error, where rustls now writes only the name
    // that it expected. Errors of the chain do not hold that name, so they still count.
    let expected_name = tls.skip_domain_validation().then_some("NotValidForName");
    let tls = tls.clone().with_root_certs(vec![pem.into()]).with_disable_built_in_roots(true);
    Ok(options.ssl_opts(tls.with_danger_tls_hostname_override(expected_name)))
}

/// Whether a `/`, `#` or `?` in the password ends the URL's authority early, so that a parser would take the user or
/// part of the password for the host.
fn has_split_password(url: &str) -> bool {
    let url = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (authority, rest) = url.split_at(url.find(['/', '#', '?']).unwrap_or(url.len()));
    // A socket's path may have anything in it.
    let rest = rest.split_once("socket=").map_or(rest, |(before, _)| before);
    rest.split_once('@').is_some_and(|(_, after)| after.contains('/') || !authority.contains('@'))
}

async fn read_tables(options: OptsBuilder, collector: &mut impl Rows) -> anyhow::Result<u64> {
    let connecting = Conn::new(options);
    let mut connection = within(CONNECT_TIMEOUT, connecting).await.context("cannot connect")?;
    let content = read_snapshot(&mut connection, collector).await.context("cannot read the tables")?;
    let _ = within(CONNECT_TIMEOUT, connection.disconnect()).await;
    Ok(content)
}

async fn read_snapshot<R: Rows>(connection: &mut Conn, collector: &mut R) -> anyhow::Result<u64> {
    within(REPLY_TIMEOUT, connection.query_drop("START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT")).await?;
    let mut tables: Vec<String> = within(REPLY_TIMEOUT, connection.query("SHOW TABLES")).await?;
    let all: BTreeSet<_> = patrols::table_names().chain(links::table_names()).collect();
    let sees_any = tables.iter().any(|table| all.contains(&*table.to_lowercase()));
    ensure!(sees_any, "this user can see none of {}", Vec::from_iter(all).join(", "));
    // Only names that we know go into a statement.
    tables.retain(|table| R::table_names().any(|known| known.eq_ignore_ascii_case(table)));
    tables.sort();

    let mut content = 0_u64;
    let mut count = 0;
    for table in tables {
        // A prepared statement, because the text protocol rounds floats to six digits.
        let mut result = within(REPLY_TIMEOUT, connection.exec_iter(format!("SELECT * FROM `{table}`"), ())).await?;
        let columns: Vec<_> = result.columns_ref().iter().map(|column| column.name_str().into_owned()).collect();
        let source = format!("{LABEL}/{table}");
        let mut add_row = collector.table(&source, &table, &columns);
        while let Some(row) = within(REPLY_TIMEOUT, result.next()).await? {
            count += 1;
            ensure!(count <= MAX_ROWS, "they have over {MAX_ROWS} rows");
            let values: Vec<_> = row.unwrap_raw().into_iter().map(|value| text(value?)).collect();
            let mut hash = Xxh3::new();
            hash.update(table.as_bytes());
            values.iter().for_each(|value| hash.update(&serde_json::to_vec(value).unwrap_or_default()));
            content = content.wrapping_add(hash.digest());
            add_row(&values);
        }
    }
    Ok(content)
}

async fn within<T>(limit: Duration, reply: impl Future<Output = mysql_async::Result<T>>) -> anyhow::Result<T> {
    Ok(tokio::time::timeout(limit, reply).await.map_err(|_| anyhow!("no reply within {} s", limit.as_secs()))??)
}

fn text(value: Value) -> Option<String> {
    match value {
        Value::NULL => None,
        Value::Bytes(bytes) => Some(String::from_utf8_lossy(&bytes).into_owned()),
        Value::Float(number) => Some(number.to_string()),
        Value::Double(number) => Some(number.to_string()),
        other => Some(other.as_sql(true)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_never_taken_for_a_host() {
        for password in ["a/b", "12/b", "/b", "12#b", "a#b", "12?b", "a@b/c"] {
            let refusal = options(&format!("mysql://bot:{password}@db/world"), None).unwrap_err();
            assert!(refusal.root_cause().to_string().contains("%2F"), "{password}: {refusal:#}");
        }
    }

    #[test]
    fn unusual_urls_that_are_unambiguous_work() {
        for (url, password, database) in [
            ("mariadb://bot:a%2Fb%23@db:3307/world?require_ssl=true", "a/b#", "world"),
            ("mysql://bot:a@b@db/world", "a@b", "world"),
            ("mysql://bot:a:b@db/my@world", "a:b", "my@world"),
            ("mysql://bot:a@db/world?socket=/run/mysql@1/socket", "a", "world"),
        ] {
            let parsed = Opts::from(options(url, None).unwrap());
            assert_eq!(
                (parsed.ip_or_hostname(), parsed.pass(), parsed.db_name()),
                ("db", Some(password), Some(database))
            );
        }
    }
}
