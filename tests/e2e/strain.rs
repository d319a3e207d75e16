//! Large requests, busy streams and callers that leave: the server lives, and its memory stays within the manual's rule.

use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use prost::Message;
use prost::bytes::{Buf, BufMut, Bytes};
use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, MessageDescriptor, MethodDescriptor, Value};
use tonic::codec::{Codec, CompressionEncoding, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::transport::Channel;
use tonic::{Code, Status};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;
use tonic_types::StatusExt;
use waypost_client::api::*;

use crate::author::{Author, queries};
use crate::harness::*;
use crate::lifecycle::plain;

const MIB: u64 = 1 << 20;
const MESSAGE_BYTES: usize = 512 << 10;
const FIND_PATH: &str = "/waypost.v1.NavigationService/FindPath";
const STREAM_PATHS: &str = "/waypost.v1.NavigationService/StreamPaths";

/// Sends and receives messages that are already encoded.
#[derive(Clone, Copy)]
struct Raw;

impl Codec for Raw {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, item: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put(item);
        Ok(())
    }
}

impl Decoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}

async fn grpc(channel: &Channel) -> tonic::client::Grpc<Channel> {
    let mut grpc = tonic::client::Grpc::new(channel.clone());
    grpc.ready().await.unwrap();
    grpc
}

async fn send(channel: &Channel, path: &str, message: Bytes) -> Result<Bytes, Status> {
    Ok(grpc(channel).await.unary(tonic::Request::new(message), path.parse().unwrap(), Raw).await?.into_inner())
}

fn path_of(method: &MethodDescriptor) -> String {
    format!("/{}/{}", method.parent_service().full_name(), method.name())
}

/// The way to each list and each string of `kind`.
fn shapes(kind: &MessageDescriptor) -> Vec<Vec<FieldDescriptor>> {
    let mut found = Vec::new();
    for field in kind.fields() {
        if field.is_list() || field.kind() == Kind::String {
            found.push(vec![field.clone()]);
        }
        if let Kind::Message(inner) = field.kind() {
            found.extend(shapes(&inner).into_iter().map(|rest| [vec![field.clone()], rest].concat()));
        }
    }
    found
}

/// `message` with `count` of the least items, or bytes, at the end of `shape`. Lists on the way fill the message.
fn inflate(mut message: DynamicMessage, shape: &[FieldDescriptor], count: usize) -> DynamicMessage {
    let (field, rest) = shape.split_first().unwrap();
    let present = message.get_field(field).into_owned();
    let first = if field.is_list() { present.as_list().unwrap().first().cloned() } else { Some(present) };
    let value = match (field.kind(), rest) {
        (Kind::String, []) if !field.is_list() => Value::String("a".repeat(count)),
        (Kind::Message(kind), []) if kind.name() == "Vec3" => {
            Value::List(vec![Value::Message(DynamicMessage::new(kind)); count])
        }
        (kind, []) => Value::List(vec![first.unwrap_or_else(|| Value::default_value(&kind)); count]),
        (kind, _) => {
            let inner = first.unwrap_or_else(|| Value::default_value(&kind));
            let inner = inflate(inner.as_message().unwrap().clone(), rest, count);
            let copies = (MESSAGE_BYTES * 9 / 10 / (inner.encoded_len() + 4)).clamp(1, 256);
            if field.is_list() { Value::List(vec![Value::Message(inner); copies]) } else { Value::Message(inner) }
        }
    };
    message.set_field(field, value);
    message
}

/// For each shape of `method`: the largest request that the limits allow, and the least one that they refuse.
async fn largest_requests(channel: &Channel, method: &MethodDescriptor) -> Vec<Bytes> {
    let mut base = None;
    for seed in 0..100 {
        let request = DynamicMessage::deserialize(method.input(), Author::request(method, seed, 0.0)).unwrap();
        if send(channel, &path_of(method), request.encode_to_vec().into()).await.is_ok() {
            base = Some(request);
            break;
        }
    }
    let base = base.unwrap_or_else(|| panic!("no request for {} was valid", method.name()));
    let mut requests = Vec::new();
    for shape in shapes(&method.input()) {
        let mut largest = None;
        // The defaults of the limits, then what only the size of a message bounds.
        for count in [64, 256, 1000, 1024, 4096, 10_000, 50_000, 200_000] {
            let bytes = Bytes::from(inflate(base.clone(), &shape, count).encode_to_vec());
            if bytes.len() > MESSAGE_BYTES {
                break;
            }
            let refusal = send(channel, &path_of(method), bytes.clone()).await.err();
            if refusal
                .and_then(|status| status.get_details_error_info())
                .is_some_and(|info| info.reason == "OVER_LIMIT")
            {
                requests.push(bytes);
                break;
            }
            largest = Some(bytes);
        }
        requests.extend(largest);
    }
    requests
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn the_largest_request_of_every_shape_to_every_call_at_once_stays_within_the_sizing_rule() {
    const COPIES: usize = 6;
    let (cache, in_flight) = (16 * MIB, 32 * MIB);
    let folder = Folder::rooms().with_settings(&format!(
        "cache_mib = {}\npreload = ['*']\nworkers = 2\n[limits]\nmessage_bytes = {MESSAGE_BYTES}\nin_flight_bytes = {in_flight}\n\
         default_deadline_ms = 100",
        cache / MIB
    ));
    let server = Server::start(waypost().arg("--config").arg(folder.path().join("waypost.toml")));
    let largest_map = list_maps(&server.client()).await.maps.iter().map(|map| map.memory_bytes).max().unwrap();
    let channel = plain(&server).connect().await.unwrap();
    let mut calls = Vec::new();
    for method in queries() {
        calls.extend(largest_requests(&channel, &method).await.into_iter().map(|bytes| (path_of(&method), bytes)));
    }
    assert!(calls.len() > 100, "{}", calls.len());
    let large_query = |(path, query): &(String, Bytes)| {
        let query = Some(FindPathRequest::decode(query.clone()).ok().filter(|_| path == FIND_PATH)?);
        Some((STREAM_PATHS.to_owned(), StreamPathsRequest { id: 1, query }.encode_to_vec().into()))
    };
    calls.extend(calls.iter().filter_map(large_query).collect::<Vec<_>>());
    let mut calls: Vec<_> = calls.iter().cycle().take(COPIES * calls.len()).cloned().collect();
    fastrand::Rng::with_seed(1).shuffle(&mut calls);

    server.cap_memory(8 << 30);
    let connections = join_all((0..16).map(async |_| plain(&server).connect().await.unwrap())).await;
    let flood = join_all(calls.into_iter().zip(connections.iter().cycle()).map(async |((path, bytes), channel)| {
        let mut request = tonic::Request::new(bytes);
        request.set_timeout(Duration::from_secs(5));
        grpc(channel)
            .await
            .unary(request, path.parse().unwrap(), Raw)
            .await
            .err()
            .map_or(Code::Ok, |status| status.code())
    }));
    let mut health = HealthClient::new(channel);
    let (codes, healthy) = tokio::join!(flood, health.check(HealthCheckRequest::default()));
    assert!(healthy.is_ok() && health.check(HealthCheckRequest::default()).await.is_ok());
    assert!(codes.contains(&Code::Ok) && codes.contains(&Code::ResourceExhausted) && !codes.contains(&Code::Internal));

    server.metric_reaches("waypost_in_flight_bytes", &[], 0.0).await;
    let rule = cache * 21 / 16 + 2 * largest_map + in_flight + codes.len() as u64 * (64 << 10) + 100_000_000;
    assert!(server.peak_bytes() < rule, "{} is over {rule}", server.peak_bytes());
    assert_eq!(server.metric("waypost_panics_total", &[]), 0.0);
}

#[tokio::test]
async fn a_long_name_fails_its_call_or_its_item_alone() {
    let server = Folder::rooms().serve();
    let (client, long) = (server.client(), "a".repeat(1025));
    assert_refused(
        get_map(&client, &long).await,
        waypost_client::Code::InvalidArgument,
        "OVER_LIMIT",
        "map is over the limit of 1024",
    );
    let query = |map| FindPathRequest::new(map, cell(0, 0), cell(1, 1));
    let [bad, good] = client.find_paths(vec![query(&*long), query("rooms")]).await.unwrap().try_into().unwrap();
    assert_refused(bad, waypost_client::Code::InvalidArgument, "OVER_LIMIT", "map is over the limit of 1024");
    assert!(good.is_ok());
}

#[tokio::test]
async fn a_batch_over_more_maps_than_the_cache_holds_reads_each_once() {
    let field = grid(&format!("{}\n", ".".repeat(1024)).repeat(1024));
    let server = Folder::new((0..12).map(|map| (format!("{map}.map"), &field))).with_settings("cache_mib = 1").serve();
    let query = |index: u16| FindPathRequest::new((index % 12).to_string(), cell(0, 0), cell(index, 0));
    let paths = server.client().find_paths((0..48).map(query).collect::<Vec<_>>()).await.unwrap();
    assert!(paths.into_iter().zip(0_u16..).all(|(path, index)| path.unwrap().length == f32::from(index)));
    assert_eq!(server.metric("waypost_loads_total", &[r#"kind="map""#]), 12.0);
    assert!(server.metric("waypost_cache_evictions_total", &[]) > 0.0);
}

#[tokio::test]
async fn busy_streams_are_slowed_and_never_refused() {
    let server = Folder::new([("thicket.map", thicket(128))]).with_settings("workers = 1\nlimits.calls = 16").serve();
    let channel = plain(&server).connect().await.unwrap();
    let filter = Some(sphere(cell(64, 64), 40.0, Some(3.0)));
    let query = Some(FindPathRequest { filter, ..FindPathRequest::new("thicket", cell(0, 0), cell(126, 126)) });
    let item = Bytes::from(StreamPathsRequest { id: 1, query }.encode_to_vec());
    let streams = (0..10).map(async |_| {
        let items = tonic::Request::new(stream::iter(vec![item.clone(); 20]));
        let replies = grpc(&channel).await.streaming(items, STREAM_PATHS.parse().unwrap(), Raw).await.unwrap();
        replies.into_inner().map(|reply| StreamPathsResponse::decode(reply.unwrap()).unwrap()).collect::<Vec<_>>().await
    });
    let is_path = |reply: &&StreamPathsResponse| matches!(reply.result, Some(stream_paths_response::Result::Path(_)));
    assert_eq!(join_all(streams).await.iter().flatten().filter(is_path).count(), 200);
}

#[tokio::test]
async fn a_call_that_ends_before_its_message_is_cancelled_and_no_bug() {
    let server = Folder::rooms().serve();
    let channel = plain(&server).connect().await.unwrap();
    for path in [FIND_PATH, "/grpc.health.v1.Health/Check"] {
        let nothing = tonic::Request::new(stream::empty());
        let ended = grpc(&channel).await.client_streaming(nothing, path.parse().unwrap(), Raw).await;
        assert_eq!(ended.unwrap_err().code(), Code::Cancelled);
    }
    let mut leaver = grpc(&channel).await;
    tokio::select! {
        _ = leaver.client_streaming(tonic::Request::new(stream::pending()), FIND_PATH.parse().unwrap(), Raw) => panic!(),
        () = server.metric_reaches("waypost_calls_in_flight", &[], 1.0) => {}
    }
    server.metric_reaches("grpc_server_handled_total", &[r#"grpc_code="Canceled""#], 3.0).await;
    assert_eq!(server.metric("grpc_server_handled_total", &[r#"grpc_code="Internal""#]), 0.0);
}

#[tokio::test]
async fn gzip_is_accepted_and_cannot_inflate_past_the_limit() {
    let server = Folder::rooms().serve();
    let channel = plain(&server).connect().await.unwrap();
    let call = async |message: Vec<u8>| {
        let mut grpc = grpc(&channel).await.send_compressed(CompressionEncoding::Gzip);
        grpc.unary(tonic::Request::new(message.into()), FIND_PATH.parse().unwrap(), Raw).await
    };
    let reply = call(FindPathRequest::new("rooms", cell(0, 0), cell(3, 0)).encode_to_vec()).await.unwrap();
    assert_eq!(FindPathResponse::decode(reply.into_inner()).unwrap().length, 3.0);
    assert_eq!(call(vec![0; 5 << 20]).await.unwrap_err().get_details_error_info().unwrap().reason, "OVER_LIMIT");
}

#[cfg(unix)]
#[test]
fn a_settings_link_that_leads_nowhere_stops_the_server() {
    let folder = Folder::rooms();
    std::os::unix::fs::symlink("not-mounted/waypost.toml", folder.path().join("waypost.toml")).unwrap();
    let output = waypost().arg("--data").arg(folder.path()).output().unwrap();
    assert!(output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("waypost.toml"));
}

#[cfg(unix)]
#[test]
fn control_characters_in_a_files_name_reach_no_terminal() {
    use std::io::BufRead;
    let folder = Folder::new([("bad\x1b]0;title\x07\nforged.map", "type octile")]);
    let mut command = waypost();
    command.arg("--data").arg(folder.path()).args(["--preload", "*"]).stderr(std::process::Stdio::piped());
    let mut process = command.spawn().unwrap();
    let lines = std::io::BufReader::new(process.stderr.take().unwrap()).lines().map(Result::unwrap);
    let log: Vec<_> = lines.take_while(|line| !line.ends_with("ready")).collect();
    process.kill().unwrap();
    process.wait().unwrap();
    let printed = ["check", "maps"].map(|command| {
        String::from_utf8(bare_waypost().args([command, "--data"]).arg(folder.path()).output().unwrap().stdout).unwrap()
    });
    for text in printed.into_iter().chain([log.join("\n")]) {
        assert!(text.contains("forged") && !text.contains("\nforged") && !text.contains(['\x1b', '\x07']), "{text}");
    }
}
