//! The schema's messages as JSON, spelled as grpcurl reads them.

use std::sync::LazyLock;

use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor, MethodDescriptor, SerializeOptions};
use serde_json::Value;

static SCHEMA: LazyLock<DescriptorPool> =
    LazyLock::new(|| DescriptorPool::decode(waypost_proto::SCHEMA).unwrap_or_default());

#[cfg(test)]
pub(crate) fn schema() -> &'static DescriptorPool {
    &SCHEMA
}

/// The method with this name, in any service.
pub(crate) fn method(name: &str) -> Option<MethodDescriptor> {
    SCHEMA.services().find_map(|service| service.methods().find(|method| method.name() == name))
}

/// As a gRPC request names it.
pub(crate) fn path_of(method: &MethodDescriptor) -> String {
    format!("/{}/{}", method.parent_service().full_name(), method.name())
}

pub(crate) fn to_wire(kind: MessageDescriptor, json: &[u8]) -> serde_json::Result<Vec<u8>> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    let message = DynamicMessage::deserialize(kind, &mut reader)?;
    reader.end().map(|()| message.encode_to_vec())
}

/// Fields keep the schema's names, and are written even at their defaults.
pub(crate) fn text_from_wire(kind: MessageDescriptor, bytes: &[u8]) -> anyhow::Result<String> {
    let options = SerializeOptions::new().use_proto_field_name(true).skip_default_fields(false);
    let mut text = serde_json::Serializer::new(Vec::new());
    DynamicMessage::decode(kind, bytes)?.serialize_with_options(&mut text, &options)?;
    Ok(String::from_utf8(text.into_inner())?)
}

/// Through text, since a `Value` would widen each float and show digits that it never had.
pub(crate) fn from_wire(kind: MessageDescriptor, bytes: &[u8]) -> anyhow::Result<Value> {
    Ok(serde_json::from_str(&text_from_wire(kind, bytes)?)?)
}

pub(crate) fn of<T: Message>(message: &T) -> anyhow::Result<Value> {
    // Rust's names for the top-level messages are the schema's.
    let name = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
    let kind = SCHEMA.get_message_by_name(&format!("waypost.v1.{name}"));
    from_wire(kind.ok_or_else(|| anyhow::anyhow!("{name} is not in the schema"))?, &message.encode_to_vec())
}
