//! Reading the patrol tables of a MariaDB or MySQL database. Its URL is in no message and no log.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Opts, OptsBuilder, Value};
use waypost_formats::patrols::{self, Collector};
use xxhash_rust::xxh3::Xxh3;

use crate::data::Problem;
use crate::settings::Secret;

/// What problems call the database.
pub(super) const LABEL: &str = "patrols.database";

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// For each reply, so that a large table can take longer in all.
const REPLY_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_ROWS: usize = 10_000_000;

/// Blocks until it has read every table, or failed: half of the routes would be worse than the last good ones.
pub(super) fn read(url: &Secret, collector: &mut Collector) -> Result<u64, Problem> {
    let content = tokio::runtime::Handle::current().block_on(read_tables(url, collector));
    content.map_err(|error| Problem::new(Path::new(LABEL), format_args!("{error}: {}", error.root_cause())))
}

/// Returns a hash of the rows that does not depend on their order.
async fn read_tables(url: &Secret, collector: &mut Collector) -> anyhow::Result<u64> {
    let url = url.expose().strip_prefix("mariadb://").map_or(url.expose().to_owned(), |rest| format!("mysql://{rest}"));
    // The parser's own errors quote parts of the URL.
    let options = Opts::from_url(&url).ok().filter(|options| options.db_name().is_some());
    let options = options
        .ok_or_else(|| anyhow!("write it as mysql://USER:PASSWORD@HOST:PORT/DATABASE"))
        .context("the URL cannot be used")?;
    let connecting = Conn::new(OptsBuilder::from_opts(options).prefer_socket(false));
    let mut connection = within(CONNECT_TIMEOUT, connecting).await.context("cannot connect")?;
    let content = read_snapshot(&mut connection, collector).await.context("cannot read the tables")?;
    let _ = within(CONNECT_TIMEOUT, connection.disconnect()).await;
    Ok(content)
}

async fn read_snapshot(connection: &mut Conn, collector: &mut Collector) -> anyhow::Result<u64> {
    within(REPLY_TIMEOUT, connection.query_drop("START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT")).await?;
    let mut tables: Vec<String> = within(REPLY_TIMEOUT, connection.query("SHOW TABLES")).await?;
    // Only names that we know go into a statement.
    tables.retain(|table| patrols::table_names().any(|known| known.eq_ignore_ascii_case(table)));
    tables.sort();
    ensure!(!tables.is_empty(), "this user can see none of {}", patrols::table_names().collect::<Vec<_>>().join(", "));

    let (mut content, mut count) = (0_u64, 0);
    for table in tables {
        // A prepared statement, because the text protocol rounds floats to six digits.
        let mut result = within(REPLY_TIMEOUT, connection.exec_iter(format!("SELECT * FROM `{table}`"), ())).await?;
        let columns: Vec<_> = result.columns_ref().iter().map(|column| column.name_str().into_owned()).collect();
        let mut rows = collector.add_table(&format!("{LABEL}/{table}"), &table, &columns, None);
        while let Some(row) = within(REPLY_TIMEOUT, result.next()).await? {
            count += 1;
            ensure!(count <= MAX_ROWS, "they have over {MAX_ROWS} rows");
            let values: Vec<_> = row.unwrap_raw().into_iter().map(|value| text(value?)).collect();
            let mut hash = Xxh3::new();
            hash.update(table.as_bytes());
            values.iter().for_each(|value| hash.update(&serde_json::to_vec(value).unwrap_or_default()));
            content = content.wrapping_add(hash.digest());
            rows.push(&values);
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
