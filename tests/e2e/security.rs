//! Tokens, TLS and client certificates.

use std::io::{Read, Write};

use futures_util::stream;
use prost::Message;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};
use tonic_health::pb::health_check_response::ServingStatus;
use waypost_client::api::*;
use waypost_client::{Client, ClientBuilder, Code};

use crate::harness::*;
use crate::lifecycle::{health, plain};

struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    fn new(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    /// A certificate for loopback, and its key.
    fn issue(&self) -> (String, String) {
        let key = KeyPair::generate().unwrap();
        let certificate = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &self.0).unwrap();
        (certificate.pem(), key.serialize_pem())
    }

    fn serve(&self, more_settings: &str) -> Server {
        let (certificate, key) = self.issue();
        let folder = Folder::new([("server.pem", certificate), ("server.key", key), ("ca.pem", self.0.pem())]);
        folder.with_settings(&format!("[tls]\ncertificate = 'server.pem'\nkey = 'server.key'\n{more_settings}")).serve()
    }

    fn endpoint(&self, server: &Server) -> Endpoint {
        let tls = ClientTlsConfig::new().ca_certificate(Certificate::from_pem(self.0.pem()));
        format!("https://{}", server.address).parse::<Endpoint>().unwrap().tls_config(tls).unwrap()
    }
}

fn client_of(server: &Server) -> ClientBuilder {
    Client::builder([&server.address]).attempts(1).deadline(PATIENCE)
}

async fn list(client: ClientBuilder) -> Result<(), Code> {
    client.build().unwrap().call(ListMapsRequest::default()).await.map(drop).map_err(|error| error.code())
}

/// Calls every method of the schema, and reflection, with an empty message.
async fn assert_every_method_is_refused(endpoint: Endpoint, authorization: Option<&str>) {
    let mut paths = ["v1", "v1alpha"]
        .map(|version| format!("/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"))
        .to_vec();
    for service in prost_types::FileDescriptorSet::decode(waypost_proto::SCHEMA)
        .unwrap()
        .file
        .iter()
        .flat_map(|file| &file.service)
    {
        paths.extend(service.method.iter().map(|method| format!("/waypost.v1.{}/{}", service.name(), method.name())));
    }
    assert!(paths.len() > 12);
    let mut grpc = tonic::client::Grpc::new(endpoint.connect().await.unwrap());
    for path in paths {
        let mut request = tonic::Request::new(());
        if let Some(authorization) = authorization {
            request.metadata_mut().insert("authorization", authorization.parse().unwrap());
        }
        grpc.ready().await.unwrap();
        let reply = grpc.unary::<(), (), _>(request, path.parse().unwrap(), tonic_prost::ProstCodec::default()).await;
        assert_eq!(reply.unwrap_err().code(), tonic::Code::Unauthenticated, "{path}");
    }
}

#[tokio::test]
async fn everything_but_health_needs_a_token() {
    let mut command = waypost();
    let server = Server::start(command.env("WAYPOST_TOKENS", "old-secret,new-secret").args(["--log-level", "debug"]));
    for authorization in
        [None, Some("Bearer wrong-secret"), Some("Bearer old"), Some("Bearer "), Some("Basic old-secret")]
    {
        assert_every_method_is_refused(plain(&server), authorization).await;
    }
    assert_eq!(health(plain(&server)).await, ServingStatus::Serving);
    for token in ["old-secret", "new-secret"] {
        assert_eq!(list(client_of(&server).token(token)).await, Ok(()));
    }
    assert!(client_of(&server).token("new-secret").build().unwrap().stream_paths(stream::empty()).await.is_ok());

    let statuses = [None, Some("wrong-secret"), Some("new-secret")].map(|token| server.get("/metrics", token).0);
    assert_eq!(statuses, [401, 401, 200]);
    assert_eq!([server.get("/healthz", None).0, server.get("/readyz", None).0], [200, 200]);
    server.logged_where(|line| line["method"] == "ListMaps" && line["code"] == "Ok");
    assert!(!server.log().contains("secret"));
}

#[tokio::test]
async fn reloading_can_need_an_admin_token() {
    let server =
        Folder::rooms().with_settings("[auth]\ntokens = ['bot']\nadmin_tokens = ['boss']\nopen_metrics = true").serve();
    let reload =
        async |token| client_of(&server).token(token).build().unwrap().call(ReloadMapsRequest::default()).await;
    assert_refused(reload("bot").await, Code::PermissionDenied, "ADMIN_ONLY", "admin token");
    assert!(reload("boss").await.is_ok());
    assert_eq!(server.metric("waypost_reloads_total", &[]), 1.0);
}

#[test]
fn an_empty_token_variable_stops_the_server_from_starting_open() {
    let output = waypost().env("WAYPOST_TOKENS", "").output().unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("WAYPOST_TOKENS"));
}

#[tokio::test]
async fn tls_serves_only_clients_that_trust_it() {
    let authority = Authority::new("ours");
    let server = authority.serve("");
    assert_eq!(list(client_of(&server).ca_certificate(authority.0.pem())).await, Ok(()));
    assert_eq!(list(client_of(&server).ca_certificate(Authority::new("theirs").0.pem())).await, Err(Code::Unavailable));
    assert_eq!(list(client_of(&server)).await, Err(Code::Unavailable));
}

#[test]
fn a_refused_handshake_ends_with_an_alert() {
    const ALERT_RECORD: u8 = 21;
    let server = Authority::new("ours").serve("");
    let mut socket = std::net::TcpStream::connect(&server.address).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    // A handshake record that holds a ClientHello of 512 zeros.
    socket.write_all(&[&[22, 3, 1, 2, 4, 1, 0, 2, 0][..], &[0; 512]].concat()).unwrap();
    let mut reply = Vec::new();
    socket.read_to_end(&mut reply).unwrap();
    assert_eq!(reply.first(), Some(&ALERT_RECORD));
}

#[tokio::test]
async fn mutual_tls_needs_a_certificate_from_its_authority() {
    let authority = Authority::new("ours");
    let server = authority.serve("client_ca = 'ca.pem'");
    let holding = |(certificate, key): (String, String)| {
        client_of(&server).ca_certificate(authority.0.pem()).identity(certificate, key)
    };
    assert_eq!(list(holding(authority.issue())).await, Ok(()));
    assert_eq!(list(holding(Authority::new("theirs").issue())).await, Err(Code::Unavailable));
    assert_every_method_is_refused(authority.endpoint(&server), None).await;
    assert_eq!(health(authority.endpoint(&server)).await, ServingStatus::Serving);
    assert_eq!(["/metrics", "/viewer/data/layout?map=any"].map(|route| server.get(route, None).0), [401, 401]);
}
