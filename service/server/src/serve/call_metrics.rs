//! The `grpc_server_*` metrics, named as go-grpc-middleware names them so that existing dashboards work.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use metrics::{Counter, Histogram, Label, counter, histogram};
use prost::Message;
use prost_types::FileDescriptorSet;
use tonic::Code;

/// By number, in Go's spelling.
const CODES: [&str; 17] = [
    "OK",
    "Canceled",
    "Unknown",
    "InvalidArgument",
    "DeadlineExceeded",
    "NotFound",
    "AlreadyExists",
    "PermissionDenied",
    "ResourceExhausted",
    "FailedPrecondition",
    "Aborted",
    "OutOfRange",
    "Unimplemented",
    "Internal",
    "Unavailable",
    "DataLoss",
    "Unauthenticated",
];

/// Their series start at zero, so that `rate` sees the first event. Other codes appear when they happen.
const USUAL_CODES: [Code; 8] = [
    Code::Ok,
    Code::Cancelled,
    Code::InvalidArgument,
    Code::DeadlineExceeded,
    Code::NotFound,
    Code::ResourceExhausted,
    Code::FailedPrecondition,
    Code::Internal,
];

/// The methods in the schemas. Labels come from here and never from a request's path.
pub(super) struct Methods {
    by_path: HashMap<String, Arc<Method>>,
    other: Arc<Method>,
}

pub(super) struct Method {
    pub(super) name: String,
    pub(super) is_unary: bool,
    labels: Vec<Label>,
    started: Counter,
    ok: Counter,
    received: Counter,
    sent: Counter,
    seconds: Histogram,
}

impl Methods {
    pub(super) fn register() -> Result<Self, prost::DecodeError> {
        let mut by_path = HashMap::new();
        for schema in [
            waypost_proto::SCHEMA,
            tonic_health::pb::FILE_DESCRIPTOR_SET,
            tonic_reflection::pb::v1::FILE_DESCRIPTOR_SET,
            tonic_reflection::pb::v1alpha::FILE_DESCRIPTOR_SET,
        ] {
            for file in FileDescriptorSet::decode(schema)?.file {
                for (service, method) in
                    file.service.iter().flat_map(|own| own.method.iter().map(move |method| (own, method)))
                {
                    let service = format!("{}.{}", file.package(), service.name());
                    let kind = match (method.client_streaming(), method.server_streaming()) {
                        (false, false) => "unary",
                        (true, false) => "client_stream",
                        (false, true) => "server_stream",
                        (true, true) => "bidi_stream",
                    };
                    by_path.insert(
                        format!("/{service}/{}", method.name()),
                        Method::register(kind, &service, method.name()),
                    );
                }
            }
        }
        Ok(Self { by_path, other: Method::register("unary", "other", "other") })
    }

    pub(super) fn at(&self, path: &str) -> &Arc<Method> {
        self.by_path.get(path).unwrap_or(&self.other)
    }
}

impl Method {
    fn register(kind: &'static str, service: &str, name: &str) -> Arc<Self> {
        let labels = vec![
            Label::new("grpc_type", kind),
            Label::new("grpc_service", service.to_owned()),
            Label::new("grpc_method", name.to_owned()),
        ];
        USUAL_CODES.into_iter().for_each(|code| handled(&labels, code).increment(0));
        Arc::new(Self {
            name: name.to_owned(),
            is_unary: kind == "unary",
            started: counter!("grpc_server_started_total", labels.clone()),
            ok: handled(&labels, Code::Ok),
            received: counter!("grpc_server_msg_received_total", labels.clone()),
            sent: counter!("grpc_server_msg_sent_total", labels.clone()),
            seconds: histogram!("grpc_server_handling_seconds", labels.clone()),
            labels,
        })
    }

    /// A stream's handler counts its own messages.
    pub(super) fn start(&self) {
        self.started.increment(1);
        self.received.increment(self.is_unary.into());
    }

    pub(super) fn finish(&self, code: Code, took: Duration) {
        self.seconds.record(took);
        if code == Code::Ok {
            self.ok.increment(1);
            self.sent.increment(self.is_unary.into());
        } else {
            handled(&self.labels, code).increment(1);
        }
    }
}

fn handled(labels: &[Label], code: Code) -> Counter {
    let labels = [labels, &[Label::new("grpc_code", CODES[code as usize])]].concat();
    counter!("grpc_server_handled_total", labels)
}
