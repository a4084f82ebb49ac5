//! Results and errors as HTTP responses.
//!
//! Invariant: a result that fails after its status has gone out is aborted, and never ends cleanly.

use std::time::Duration;

use axum::{
    Json,
    body::Body,
    http::{HeaderMap, HeaderName, StatusCode, header},
    response::{IntoResponse, Response},
};
use futures::{StreamExt, stream};
use isoql_planner::{Code, protocol::Failure};

use crate::{
    Error, Result, Rows,
    output::{Encoder, Format, printable},
};

pub const TRUNCATED: HeaderName = HeaderName::from_static("isoql-truncated");
pub const SAMPLED: HeaderName = HeaderName::from_static("isoql-sampled");

/// A result that ends within a chunk, or fails within one, gets an ordinary response.
const CHUNK_BYTES: usize = 256 << 10;
const CHUNK_WAIT: Duration = Duration::from_millis(100);

type Media = (&'static str, Format);

const MEDIA: [Media; 4] = [
    ("application/json", Format::Json),
    ("application/vnd.apache.arrow.stream", Format::Arrow),
    ("application/x-ndjson", Format::Jsonl),
    ("text/csv; charset=utf-8", Format::Csv),
];

/// The most wanted type that can be given.
pub fn negotiate(headers: &HeaderMap) -> Option<Media> {
    let accept = headers
        .get(header::ACCEPT)
        .and_then(|accept| accept.to_str().ok())
        .unwrap_or("*/*")
        .to_ascii_lowercase();
    let offers = accept.split(',').filter_map(|range| {
        let mut parts = range.split(';').map(str::trim);
        let name = parts.next()?;
        let weight = parts.find_map(|part| part.strip_prefix("q=")?.parse().ok()).unwrap_or(1.0f32);
        let matches = |(media, _): &Media| {
            name == "*/*"
                || media.split(';').next() == Some(name)
                || name.strip_suffix('*').is_some_and(|family| media.starts_with(family))
        };
        Some(((weight, !name.ends_with('*')), MEDIA.into_iter().find(matches).filter(|_| weight > 0.0)?))
    });
    offers.reduce(|best, offer| if offer.0 > best.0 { offer } else { best }).map(|(_, media)| media)
}

pub fn not_acceptable() -> Response {
    let message = format!("Accept must allow one of: {}", MEDIA.map(|(media, _)| media).join(", "));
    (StatusCode::NOT_ACCEPTABLE, Error::new(Code::BadRequest, message)).into_response()
}

struct Chunks {
    rows: Rows,
    encoder: Box<dyn Encoder>,
    ended: bool,
}

impl Chunks {
    /// Adds to `out` until it is full, the result ends, or there are rows that have waited long enough.
    async fn fill(&mut self, out: &mut Vec<u8>, limit: usize, wait: Duration) -> Result<()> {
        let deadline = tokio::time::Instant::now() + wait;
        while out.len() < limit && !self.ended {
            let next = if out.is_empty() {
                Ok(self.rows.next().await)
            } else {
                tokio::time::timeout_at(deadline, self.rows.next()).await
            };
            match next {
                Ok(batch) => match batch? {
                    Some(batch) => self.encoder.batch(&batch, out)?,
                    None => self.ended = self.encoder.end(self.rows.caveats(), out).map(|()| true)?,
                },
                Err(_) => break,
            }
        }
        Ok(())
    }
}

pub async fn rows(rows: Rows, (media, format): Media, is_preview: bool) -> Result<Response> {
    let mut first = Vec::new();
    let mut chunks = Chunks { encoder: format.begin(rows.columns(), &mut first)?, rows, ended: false };
    // A preview is sent whole where it can be, so that a header can say whether it was cut.
    chunks.fill(&mut first, if is_preview { 64 << 20 } else { CHUNK_BYTES }, CHUNK_WAIT).await?;
    let headers = [(header::CONTENT_TYPE, media), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")];
    let caveats = chunks.rows.caveats();
    let sampled = caveats.sampled.then_some([(SAMPLED, "true")]);
    if chunks.ended {
        return Ok((headers, sampled, [(TRUNCATED, caveats.truncated.to_string())], first).into_response());
    }
    let rest = stream::unfold(Some(chunks), async |chunks| {
        let (mut chunks, mut out) = (chunks.filter(|chunks| !chunks.ended)?, Vec::with_capacity(CHUNK_BYTES));
        match chunks.fill(&mut out, CHUNK_BYTES, CHUNK_WAIT).await {
            Ok(()) => Some((stream::iter([Ok(out)]).boxed(), Some(chunks))),
            Err(error) => {
                eprintln!("error: a result was aborted: {}", printable(&error.to_string()));
                out.extend(chunks.encoder.broken_end());
                // The pause lets the broken end go out, for a proxy that would hide the abort.
                let abort = async { (tokio::time::sleep(Duration::from_millis(10)).await, Err(error)).1 };
                Some((stream::iter([Ok(out)]).chain(stream::once(abort)).boxed(), None))
            }
        }
    });
    Ok((headers, sampled, Body::from_stream(stream::iter([Ok(first)]).chain(rest.flatten()))).into_response())
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = match self.code() {
            Code::Unauthorized => StatusCode::UNAUTHORIZED,
            Code::Forbidden => StatusCode::FORBIDDEN,
            Code::PlanChanged | Code::SchemaChanged => StatusCode::CONFLICT,
            Code::InvalidData | Code::QueryFailed => StatusCode::UNPROCESSABLE_ENTITY,
            Code::Internal | Code::InvalidConfig => StatusCode::INTERNAL_SERVER_ERROR,
            Code::SourceFailed => StatusCode::BAD_GATEWAY,
            Code::SourceUnavailable => StatusCode::SERVICE_UNAVAILABLE,
            Code::Timeout => StatusCode::GATEWAY_TIMEOUT,
            _ => StatusCode::BAD_REQUEST,
        };
        let challenge =
            (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (status, challenge, Json(Failure { diagnostics: self.diagnostics })).into_response()
    }
}
