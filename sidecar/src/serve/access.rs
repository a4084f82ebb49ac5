//! Who may call: the bearer token, and the `Host` and `Origin` checks that keep other sites' pages out.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderName, HeaderValue, Method, header, uri::Authority},
    middleware::{self, Next},
    response::Response,
};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use isoql_planner::Code;
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tower_http::cors::CorsLayer;

use crate::{Error, Result, config, sources::database::is_loopback};

struct Access {
    /// Digests, so that comparing takes the same time whatever the lengths.
    tokens: Vec<[u8; 32]>,
    hosts: Vec<String>,
    origins: Vec<HeaderValue>,
}

pub fn fresh_token() -> Result<SecretString> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(URL_SAFE_NO_PAD.encode(bytes).into())
}

/// `open` has the routes that need no token.
pub fn guard(
    router: Router,
    open: Router,
    tokens: &[SecretString],
    config: &config::Server,
) -> Result<Router> {
    let origin = |written: &config::Expanded<String>| {
        let origin =
            url::Url::parse(&written.0).ok().filter(|url| url.has_host() && matches!(url.path(), "" | "/"));
        let message = "each of allowed_origins must be a scheme, a host and perhaps a port, such as https://app.example.com";
        origin
            .and_then(|url| url.as_str().trim_end_matches('/').parse().ok())
            .ok_or_else(|| Error::new(Code::InvalidConfig, message))
    };
    let access = Arc::new(Access {
        tokens: tokens.iter().map(|token| Sha256::digest(token.expose_secret()).into()).collect(),
        hosts: config.allowed_hosts.iter().map(|host| host.0.clone()).collect(),
        origins: config.allowed_origins.iter().map(origin).collect::<Result<_>>()?,
    });
    let cors = CorsLayer::new()
        .allow_origin(access.origins.clone())
        .allow_methods([Method::GET, Method::POST])
        .allow_headers([header::AUTHORIZATION, header::CONTENT_TYPE, header::IF_NONE_MATCH])
        .expose_headers([header::ETAG, super::respond::TRUNCATED, super::respond::SAMPLED])
        .allow_private_network(true)
        .max_age(Duration::from_secs(600));
    // The last layer runs first: a preflight carries no token, and a refusal of one should be readable.
    let router =
        router.layer(middleware::from_fn_with_state(access.clone(), check_token)).merge(open).layer(cors);
    Ok(router.layer(middleware::from_fn_with_state(access, check_site)))
}

fn text(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}

/// A page of another site can reach loopback by pointing its own name there, but cannot forge these headers.
async fn check_site(State(access): State<Arc<Access>>, request: Request, next: Next) -> Result<Response> {
    let host = text(&request, header::HOST).unwrap_or_default();
    let is_ours = |name: &str| {
        is_loopback(name) || access.hosts.iter().any(|allowed| allowed.eq_ignore_ascii_case(name))
    };
    if !host.parse().is_ok_and(|authority: Authority| is_ours(authority.host()))
        && request.uri().path() != "/healthz"
    {
        return Err(Error::new(Code::Forbidden, "the request's Host is not this server's")
            .help("list the name in allowed_hosts under [server]"));
    }
    let is_same = text(&request, header::ORIGIN)
        .and_then(|origin| origin.split_once("://"))
        .is_some_and(|(_, rest)| rest == host);
    if request
        .headers()
        .get(header::ORIGIN)
        .is_some_and(|origin| !is_same && !access.origins.contains(origin))
    {
        return Err(Error::new(Code::Forbidden, "the request's Origin is not allowed")
            .help("list it in allowed_origins under [server]"));
    }
    Ok(next.run(request).await)
}

async fn check_token(State(access): State<Arc<Access>>, request: Request, next: Next) -> Result<Response> {
    let given = text(&request, header::AUTHORIZATION).and_then(|value| value.split_once(' '));
    let digest = given
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, token)| Sha256::digest(token.trim()));
    if request.uri().path() == "/healthz"
        || digest.is_some_and(|digest| access.tokens.iter().any(|token| token.ct_eq(&digest).into()))
    {
        return Ok(next.run(request).await);
    }
    Err(Error::new(Code::Unauthorized, "the bearer token is missing or wrong")
        .help("send the header Authorization: Bearer TOKEN"))
}
