//! The routes, each a thin call to the engine.

use std::sync::Arc;

use axum::{
    Json, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, FromRequest, Request, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use isoql_planner::{Code, protocol::QueryRequest};
use sha2::{Digest, Sha256};

use super::respond;
use crate::{Engine, Error, Query, Result};

const PREVIEW_ROWS: u32 = 1_000;
/// Room for the longest SQL, escaped, and for long lists of parameters.
const BODY_BYTES: usize = 16 << 20;

pub fn router(engine: Arc<Engine>) -> Router {
    let refusal =
        |status: StatusCode, message: &str| (status, Error::new(Code::BadRequest, message)).into_response();
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/v1/catalog", get(catalog))
        .route(
            "/v1/validate",
            post(async |State(engine): Shared, Body(body)| Json(engine.validate(&body.sql).await)),
        )
        .route(
            "/v1/explain",
            post(async |State(engine): Shared, Body(body)| {
                Json(engine.explain(&body.sql, body.pushdown != Some(false)).await)
            }),
        )
        .route("/v1/preview", post(preview))
        .route("/v1/query", post(query))
        .fallback(async move || refusal(StatusCode::NOT_FOUND, "there is no such route"))
        .method_not_allowed_fallback(async move || {
            refusal(StatusCode::METHOD_NOT_ALLOWED, "the route does not take this method")
        })
        .layer(DefaultBodyLimit::max(BODY_BYTES))
        .with_state(engine)
}

type Shared = State<Arc<Engine>>;

/// A JSON body, whose faults are diagnostics like any other.
struct Body(QueryRequest);

impl<S: Send + Sync> FromRequest<S> for Body {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let bytes = Bytes::from_request(request, state).await.map_err(|fault| {
            (
                fault.status(),
                Error::new(Code::LimitExceeded, "the body is cut short, or past the limit of 16 MiB"),
            )
                .into_response()
        })?;
        let malformed = |error| {
            Error::new(Code::BadRequest, format!("the body is not a valid request: {error}")).into_response()
        };
        serde_json::from_slice(&bytes).map(Body).map_err(malformed)
    }
}

async fn catalog(State(engine): Shared, headers: HeaderMap) -> Result<Response> {
    let json = serde_json::to_vec(&engine.catalog().await.0).map_err(Error::internal)?;
    let tag = format!("\"{:x}\"", Sha256::digest(&json));
    let is_known = headers
        .get(header::IF_NONE_MATCH)
        .and_then(|known| known.to_str().ok())
        .is_some_and(|known| known.contains(&tag));
    let headers = [
        (header::ETAG, tag.as_str()),
        (header::CACHE_CONTROL, "private, no-cache"),
        (header::CONTENT_TYPE, "application/json"),
    ];
    Ok(if is_known {
        (StatusCode::NOT_MODIFIED, headers).into_response()
    } else {
        (headers, json).into_response()
    })
}

async fn preview(State(engine): Shared, headers: HeaderMap, Body(body): Body) -> Result<Response> {
    run(&engine, &headers, &body, Some(body.rows.unwrap_or(PREVIEW_ROWS))).await
}

async fn query(State(engine): Shared, headers: HeaderMap, Body(body): Body) -> Result<Response> {
    if body.rows.is_some() {
        return Err(Error::new(Code::BadRequest, "`rows` belongs to /v1/preview: a query gives every row"));
    }
    run(&engine, &headers, &body, None).await
}

async fn run(
    engine: &Engine,
    headers: &HeaderMap,
    body: &QueryRequest,
    rows: Option<u32>,
) -> Result<Response> {
    let Some(media) = respond::negotiate(headers) else { return Ok(respond::not_acceptable()) };
    let QueryRequest { sql, params, pushdown, fingerprint, rows: _ } = body;
    let query = Query {
        sql,
        params: params.as_deref(),
        pushdown: *pushdown != Some(false),
        fingerprint: fingerprint.as_deref(),
        rows,
    };
    respond::rows(engine.query(query).await?, media, rows.is_some()).await
}
