//! Bolt 5.4, as far as reading needs it. The Rust drivers cannot open a read-only transaction.

use bytes::{Buf, BytesMut};
use isoql_planner::Code;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::pack::Packed::{self, *};
use crate::{
    Error, Result,
    sources::database::{disconnected, unreachable},
};

const MAGIC: [u8; 4] = [0x60, 0x60, 0xb0, 0x17];
const VERSION: [u8; 4] = [0, 0, 4, 5];
const HELLO: u8 = 0x01;
const RUN: u8 = 0x10;
const PULL: u8 = 0x3f;
const LOGON: u8 = 0x6a;
const SUCCESS: u8 = 0x70;
const RECORD: u8 = 0x71;
const LONGEST_MESSAGE: usize = 1 << 30;
const READ_BYTES: usize = 256 << 10;

pub trait Socket: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Socket for T {}

pub struct Bolt {
    pub source: String,
    database: Option<String>,
    socket: Box<dyn Socket>,
    received: BytesMut,
    message: Vec<u8>,
}

pub struct Login {
    pub credentials: Option<(String, secrecy::SecretString)>,
    pub database: Option<String>,
    /// The address that was dialled, if a cluster may pass a query on to another member.
    pub routing: Option<String>,
}

impl Bolt {
    pub async fn open(source: &str, mut socket: Box<dyn Socket>, login: &Login) -> Result<Self> {
        let mut agreed = [0; 4];
        let greeting = async {
            socket.write_all(&[MAGIC, VERSION, [0; 4], [0; 4], [0; 4]].concat()).await?;
            socket.flush().await?;
            socket.read_exact(&mut agreed).await
        };
        greeting.await.map_err(|error| {
            unreachable(source, format!("it closed the connection, and may need TLS: {error}"))
        })?;
        if agreed != VERSION {
            return Err(unreachable(source, "it is not the Bolt port of Neo4j 5.13 or later"));
        }
        let agent = concat!("isoql/", env!("CARGO_PKG_VERSION"));
        let mut hello =
            vec![("user_agent", Text(agent)), ("bolt_agent", Map(vec![("product", Text(agent))]))];
        hello.push(("notifications_minimum_severity", Text("OFF")));
        hello
            .extend(login.routing.as_ref().map(|address| ("routing", Map(vec![("address", Text(address))]))));
        let logon = match &login.credentials {
            Some((user, password)) => {
                vec![
                    ("scheme", Text("basic")),
                    ("principal", Text(user)),
                    ("credentials", Text(secrecy::ExposeSecret::expose_secret(password))),
                ]
            }
            None => vec![("scheme", Text("none"))],
        };
        let mut bolt = Self {
            source: source.to_owned(),
            database: login.database.clone(),
            socket,
            received: BytesMut::new(),
            message: Vec::new(),
        };
        bolt.send([Structure(HELLO, vec![Map(hello)]), Structure(LOGON, vec![Map(logon)])]).await?;
        for _ in 0..2 {
            bolt.next().await?;
        }
        Ok(bolt)
    }

    async fn send(&mut self, messages: [Packed<'_>; 2]) -> Result<()> {
        let mut out = Vec::new();
        for message in messages {
            let mut body = Vec::new();
            message.write(&mut body);
            body.chunks(u16::MAX.into())
                .for_each(|chunk| out.extend((chunk.len() as u16).to_be_bytes().iter().chain(chunk)));
            out.extend([0, 0]);
        }
        let sent = async { self.socket.write_all(&out).await.and(self.socket.flush().await) };
        sent.await.map_err(|error| disconnected(&self.source, error))
    }

    /// Starts a query in a transaction of its own that cannot write. `next` then gives its rows.
    pub async fn run(&mut self, query: &str, params: Vec<(&str, Packed<'_>)>) -> Result<()> {
        let database = self.database.clone();
        let settings =
            [("mode", Text("r"))].into_iter().chain(database.as_ref().map(|name| ("db", Text(name))));
        let pull = Structure(PULL, vec![Map(vec![("n", Int(-1))])]);
        self.send([Structure(RUN, vec![Text(query), Map(params), Map(settings.collect())]), pull]).await?;
        self.next().await.map(drop)
    }

    /// Moves whole chunks into `message`, and says whether it is complete. An empty one only keeps the line alive.
    fn assemble(&mut self) -> bool {
        while let Some(size) = self.received.first_chunk().map(|size| usize::from(u16::from_be_bytes(*size)))
            && let Some(chunk) = self.received.get(2..2 + size)
        {
            self.message.extend_from_slice(chunk);
            self.received.advance(2 + size);
            if size == 0 && !self.message.is_empty() {
                return true;
            }
        }
        false
    }

    /// The next row, or `None` once the server has said that there are no more.
    pub async fn next(&mut self) -> Result<Option<Vec<Packed<'_>>>> {
        self.message.clear();
        while !self.assemble() {
            self.received.reserve(READ_BYTES);
            match self.socket.read_buf(&mut self.received).await {
                Ok(0) => return Err(disconnected(&self.source, "the server closed it")),
                Ok(_) if self.message.len() > LONGEST_MESSAGE => {
                    return Err(disconnected(&self.source, "a row is larger than 1 GB"));
                }
                Ok(_) => {}
                Err(error) => return Err(disconnected(&self.source, error)),
            }
        }
        let Some(Structure(tag, mut fields)) = Packed::read(&mut &self.message[..]) else {
            return Err(disconnected(&self.source, "its reply is malformed"));
        };
        match (tag, fields.pop().unwrap_or(Null)) {
            (RECORD, List(row)) => Ok(Some(row)),
            (SUCCESS, _) => Ok(None),
            (_, failure) => {
                let [code, message] = ["code", "message"]
                    .map(|key| failure.get(key).and_then(Packed::text).unwrap_or_default());
                let cause = message.lines().next().unwrap_or_default();
                Err(match code.rsplit('.').next() {
                    Some(
                        "Unauthorized"
                        | "AuthenticationRateLimit"
                        | "CredentialsExpired"
                        | "DatabaseNotFound",
                    ) => unreachable(&self.source, cause),
                    Some("DatabaseUnavailable") => disconnected(&self.source, cause),
                    _ => Error::new(
                        Code::SourceFailed,
                        format!("{} refused the request: {cause}", self.source),
                    ),
                })
            }
        }
    }
}
