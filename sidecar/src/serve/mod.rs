//! The HTTP front.

mod access;
mod playground;
mod respond;
mod routes;

use std::{net::SocketAddr, sync::Arc};

use axum::serve::ListenerExt;
use isoql_planner::Code;
use secrecy::{ExposeSecret, SecretString};
use tokio::net::TcpListener;

use crate::{Engine, Error, Result, config};

pub const DEFAULT_ADDRESS: SocketAddr =
    SocketAddr::new(std::net::IpAddr::V4(std::net::Ipv4Addr::LOCALHOST), 7733);

pub struct Server {
    listener: TcpListener,
    router: axum::Router,
    /// The token, if none was given and so one was made.
    pub fresh_token: Option<SecretString>,
}

impl Server {
    /// `ISOQL_TOKEN` and the config's token are both accepted.
    pub async fn bind(engine: Arc<Engine>, config: config::Server) -> Result<Self> {
        let address = config.listen.as_ref().map_or(DEFAULT_ADDRESS, |listen| listen.0);
        if !address.ip().is_loopback() && !config.behind_tls_proxy {
            let message = format!(
                "{address} is not a loopback address, and tokens would cross the network without TLS"
            );
            return Err(Error::new(Code::InvalidConfig, message)
                .help("put a proxy that ends TLS in front, and set behind_tls_proxy = true under [server]"));
        }
        let given = std::env::var("ISOQL_TOKEN")
            .ok()
            .map(SecretString::from)
            .into_iter()
            .chain(config.token.clone().map(|token| token.0));
        let mut tokens: Vec<SecretString> = given.filter(|token| !token.expose_secret().is_empty()).collect();
        let fresh_token = tokens.is_empty().then(access::fresh_token).transpose()?;
        tokens.extend(fresh_token.clone());
        let router = access::guard(routes::router(engine), playground::router()?, &tokens, &config)?;
        let listener = TcpListener::bind(address)
            .await
            .map_err(|error| Error::internal(format!("cannot listen on {address}: {error}")))?;
        Ok(Self { listener, router, fresh_token })
    }

    pub fn address(&self) -> Result<SocketAddr> {
        self.listener.local_addr().map_err(Error::internal)
    }

    pub async fn run(self) -> Result<()> {
        // Without this, a small last chunk waits for the acknowledgement of the one before.
        let listener = self.listener.tap_io(|socket| _ = socket.set_nodelay(true));
        axum::serve(listener, self.router).await.map_err(Error::internal)
    }
}
