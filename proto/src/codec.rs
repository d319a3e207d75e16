//! How the server decodes requests: a caller's bad bytes are the caller's error, and cannot multiply in memory.

use std::collections::HashMap;
use std::marker::PhantomData;

use prost::Message;
use prost::bytes::Buf;
use prost::encoding::{DecodeContext, decode_key, skip_field};
use tonic::codec::{Codec, DecodeBuf, Decoder};
use tonic::{Code, Status};
use tonic_prost::{ProstCodec, ProstEncoder};
use tonic_types::{ErrorDetails, StatusExt};

/// An empty item takes two bytes on the wire and up to a few hundred once decoded, which is before any limit on
/// items can be applied. So a message with more fields than this must spend [`BYTES_A_FIELD`] on each.
const FREE_FIELDS: usize = 1 << 16;
const BYTES_A_FIELD: usize = 32;

/// Both the codec and its decoder.
pub(crate) struct Guarded<Reply, Request>(PhantomData<(Reply, Request)>);

impl<Reply, Request> Default for Guarded<Reply, Request> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<Reply: Message + 'static, Request: Message + Default + 'static> Codec for Guarded<Reply, Request> {
    type Encode = Reply;
    type Decode = Request;
    type Encoder = ProstEncoder<Reply>;
    type Decoder = Self;

    fn encoder(&mut self) -> Self::Encoder {
        ProstCodec::<Reply, Request>::default().encoder()
    }

    fn decoder(&mut self) -> Self {
        Self::default()
    }
}

impl<Reply, Request: Message + Default> Decoder for Guarded<Reply, Request> {
    type Item = Request;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Request>, Status> {
        // A slice is also quicker to decode than the buffer.
        let bytes = buffer.copy_to_bytes(buffer.remaining());
        if bytes.len() > 2 * FREE_FIELDS && count_fields(&bytes) > FREE_FIELDS.max(bytes.len() / BYTES_A_FIELD) {
            return Err(refusal("OVER_LIMIT", "the request has too many items".to_owned()));
        }
        let request = Request::decode(&bytes[..]);
        request
            .map(Some)
            .map_err(|error| refusal("INVALID_FIELD", format!("the request is not of this call's type: {error}")))
    }
}

fn count_fields(mut bytes: &[u8]) -> usize {
    let skip = || {
        decode_key(&mut bytes).and_then(|(tag, kind)| skip_field(kind, tag, &mut bytes, DecodeContext::default())).ok()
    };
    std::iter::from_fn(skip).count()
}

fn refusal(reason: &str, message: String) -> Status {
    let details = ErrorDetails::with_error_info(reason, crate::ERROR_DOMAIN, HashMap::new());
    Status::with_error_details(Code::InvalidArgument, message, details)
}
