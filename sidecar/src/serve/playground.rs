//! The playground's files. They hold nothing of the sources, so they need no token.

use std::{env, fs, io, path::Path};

use axum::{
    Router,
    body::Bytes,
    http::{HeaderMap, StatusCode, header},
    response::IntoResponse,
    routing::get,
};
use isoql_planner::Code;
use sha2::{Digest, Sha256};

use crate::{Error, Result};

const EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/playground.rs"));
const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self' 'unsafe-inline'; \
    img-src 'self' data: blob:; connect-src 'self'; worker-src 'self' blob:; base-uri 'none'; \
    form-action 'none'; frame-ancestors 'none'";

fn media_type(name: &str) -> Option<&'static str> {
    Some(match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        "wasm" => "application/wasm",
        _ => return None,
    })
}

fn files_of(folder: &Path) -> io::Result<Vec<(String, Bytes)>> {
    let file =
        |entry: fs::DirEntry| Ok((entry.file_name().display().to_string(), fs::read(entry.path())?.into()));
    fs::read_dir(folder)?.map(|entry| file(entry?)).collect()
}

/// `ISOQL_PLAYGROUND` names a folder to serve in place of the files that were built in.
pub fn router() -> Result<Router> {
    let files = match env::var_os("ISOQL_PLAYGROUND") {
        Some(folder) => files_of(folder.as_ref()).map_err(|error| {
            Error::new(Code::InvalidConfig, format!("cannot read ISOQL_PLAYGROUND: {error}"))
        })?,
        None => {
            EMBEDDED.iter().map(|(name, bytes)| ((*name).to_owned(), Bytes::from_static(bytes))).collect()
        }
    };
    let mut router = Router::new();
    for (mut name, mut body) in files {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        let Some(media) = media_type(&name).filter(|_| is_plain) else { continue };
        if name == "index.html" {
            let page =
                String::from_utf8_lossy(&body).replace(r#"data-mode="static""#, r#"data-mode="sidecar""#);
            (name, body) = (String::new(), page.into());
        }
        let respond = async move |asked: HeaderMap| {
            let tag = format!("\"{:x}\"", Sha256::digest(&body));
            let headers = [
                (header::CONTENT_TYPE, media),
                (header::CONTENT_SECURITY_POLICY, POLICY),
                (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
                (header::REFERRER_POLICY, "no-referrer"),
                (header::CACHE_CONTROL, "no-cache"),
                (header::ETAG, &tag),
            ];
            match asked.get(header::IF_NONE_MATCH) {
                Some(known) if *known == tag => (StatusCode::NOT_MODIFIED, headers).into_response(),
                _ => (headers, body).into_response(),
            }
        };
        router = router.route(&format!("/{name}"), get(respond));
    }
    Ok(router)
}
