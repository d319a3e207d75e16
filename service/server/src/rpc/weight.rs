//! What a request will weigh once it is decoded, and whether its strings are short enough, told from its bytes alone.
//!
//! An empty item takes two bytes on the wire and up to a few hundred in memory, so limits on items come too late. The
//! walk follows the schema, so a new field needs no code here.

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};

use crate::error::{Error, Reason, Result};
use crate::settings::Limits;

/// A list may have twice the room that it uses, and a handler copies it into doubles.
const LIST_GROWTH: usize = 4;
/// A request this short is not walked. It is under the least `name_bytes`, and cannot weigh much.
const SHORT_BYTES: usize = 128;
/// Queries that fail alone, and whose names are checked where they are looked up.
const QUERY: &str = "waypost.v1.FindPathRequest";

/// The fields of one kind of message that take heap memory, by number. No message in the schema contains itself.
#[derive(Default)]
pub(super) struct Shape(Vec<Option<Field>>);

struct Field {
    name: String,
    /// Bytes for each item, if it is a list.
    item_bytes: usize,
    content: Content,
}

enum Content {
    Number,
    Text { is_limited: bool },
    Message(Shape),
}

impl Shape {
    /// Of the request of the method with this name.
    pub(super) fn of_call(method: &str) -> Self {
        crate::json::method(method).map(|method| Self::of(&method.input(), true)).unwrap_or_default()
    }

    fn of(message: &MessageDescriptor, is_limited: bool) -> Self {
        let mut fields = Vec::new();
        for field in message.fields() {
            let content = match field.kind() {
                Kind::String | Kind::Bytes => Content::Text { is_limited },
                Kind::Message(inner) => Content::Message(Self::of(&inner, is_limited && inner.full_name() != QUERY)),
                _ => Content::Number,
            };
            let is_flat = match &content {
                Content::Number => true,
                Content::Text { .. } => false,
                Content::Message(shape) => shape.0.is_empty(),
            };
            if field.is_list() || !is_flat {
                let item_bytes = if field.is_list() { LIST_GROWTH * value_bytes(&field) } else { 0 };
                let number = field.number() as usize;
                fields.resize_with(fields.len().max(number + 1), || None);
                fields[number] = Some(Field { name: field.name().to_owned(), item_bytes, content });
            }
        }
        Self(fields)
    }

    /// Bytes that are not of this shape weigh what was walked of them, and are left for the decoder to refuse.
    pub(super) fn weigh(&self, bytes: &[u8], limits: &Limits) -> Result<usize> {
        let mut weight = bytes.len();
        if bytes.len() > SHORT_BYTES {
            let fault = format_args!("is over the limit of {} bytes", limits.name_bytes);
            self.walk(bytes, limits.name_bytes as usize, &mut weight)
                .map_err(|field| Error::in_field(Reason::OverLimit, field, fault))?;
        }
        if weight as u64 > limits.in_flight_bytes / 2 {
            return Err(Error::new(Reason::OverLimit, "the request has too many items"));
        }
        Ok(weight)
    }

    /// Fails with the name of a string that is too long.
    fn walk(&self, mut bytes: &[u8], name_bytes: usize, weight: &mut usize) -> std::result::Result<(), String> {
        while let Ok((number, wire_type)) = decode_key(&mut bytes) {
            let field = self.0.get(number as usize).and_then(Option::as_ref);
            *weight += field.map_or(0, |field| field.item_bytes);
            let (Some(field), WireType::LengthDelimited) = (field, wire_type) else {
                match skip_field(wire_type, number, &mut bytes, DecodeContext::default()) {
                    Ok(()) => continue,
                    Err(_) => break,
                }
            };
            let length = decode_varint(&mut bytes).ok().and_then(|length| usize::try_from(length).ok());
            let Some((value, rest)) = length.and_then(|length| bytes.split_at_checked(length)) else { break };
            bytes = rest;
            match &field.content {
                // Packed, at a byte or more each.
                Content::Number => *weight += value.len() * field.item_bytes,
                Content::Text { is_limited: true } if value.len() > name_bytes => return Err(field.name.clone()),
                Content::Text { .. } => {}
                Content::Message(shape) if shape.0.is_empty() => {}
                Content::Message(shape) => {
                    shape.walk(value, name_bytes, weight).map_err(|inner| format!("{}.{inner}", field.name))?;
                }
            }
        }
        Ok(())
    }
}

/// About the size of the Rust value of one item of `field`, without its heap memory.
fn value_bytes(field: &FieldDescriptor) -> usize {
    match field.kind() {
        Kind::Message(message) => message.fields().map(|inner| field_bytes(&inner)).sum(),
        Kind::String | Kind::Bytes => size_of::<String>(),
        Kind::Double | Kind::Int64 | Kind::Uint64 | Kind::Sint64 | Kind::Fixed64 | Kind::Sfixed64 => 8,
        _ => 4,
    }
}

fn field_bytes(field: &FieldDescriptor) -> usize {
    match field.is_list() {
        true => size_of::<Vec<u8>>(),
        false => value_bytes(field) + if field.supports_presence() { 4 } else { 0 },
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use waypost_proto::v1;

    use super::*;

    fn weigh(method: &str, request: &impl Message) -> Result<usize> {
        Shape::of_call(method).weigh(&request.encode_to_vec(), &Limits::default())
    }

    #[test]
    fn nested_lists_weigh_at_least_what_they_take() {
        let filter = v1::Filter { avoid: vec![v1::Avoid::default(); 1000], ..Default::default() };
        let query = v1::FindPathRequest { filter: Some(filter), ..Default::default() };
        let taken = 10 * (size_of_val(&query) + 1000 * size_of::<v1::Avoid>());
        let weight = weigh("FindPaths", &v1::FindPathsRequest { queries: vec![query; 10] }).unwrap();
        assert!((2 * taken..10 * taken).contains(&weight), "{weight} for {taken}");
    }

    #[test]
    fn a_long_string_is_named_however_deep_it_is() {
        let region = |bytes| v1::TaskRegion { map: "a".repeat(bytes), ..Default::default() };
        let request = |bytes| v1::PlanNavigationRequest {
            target: Some(v1::ResolveCoordinateRequest { task_regions: vec![region(bytes)], ..Default::default() }),
            ..Default::default()
        };
        assert!(weigh("PlanNavigation", &request(1024)).is_ok());
        let refusal = weigh("PlanNavigation", &request(1025)).unwrap_err().to_string();
        assert_eq!(refusal, "target.task_regions.map is over the limit of 1024 bytes");
    }
}
