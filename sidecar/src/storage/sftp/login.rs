//! Opens an SFTP session. No credential is sent before the server's key is recognised.

use std::{env, path::PathBuf, sync::Arc, time::Duration};

use russh::{
    client::{self, Handle},
    keys::{self, HashAlg, PrivateKeyWithHashAlg, PublicKey, PublicKeyOrCertificate, known_hosts},
};
use russh_sftp::client::RawSftpSession;

use crate::{
    config::{self, Secret},
    storage::{Answer, Fault, location::decoded},
};

pub struct Login {
    host: String,
    port: u16,
    user: String,
    settings: config::Sftp,
    timeout: Duration,
}

pub struct Session {
    pub sftp: RawSftpSession,
    ssh: Handle<Trust>,
}

impl Session {
    pub fn is_closed(&self) -> bool {
        self.ssh.is_closed()
    }
}

/// The keys that the server may have.
struct Trust {
    keys: Vec<PublicKey>,
    fingerprint: Option<String>,
}

impl client::Handler for Trust {
    type Error = Fault;

    async fn check_server_key(&mut self, shown: &PublicKeyOrCertificate) -> Answer<bool> {
        let PublicKeyOrCertificate::PublicKey { key, .. } = shown else { return Ok(false) };
        let fingerprint = key.fingerprint(HashAlg::Sha256).to_string();
        if self.keys.iter().any(|known| known.key_data() == key.key_data())
            || self.fingerprint.as_ref() == Some(&fingerprint)
        {
            return Ok(true);
        }
        Err(Fault::Failed(if self.keys.is_empty() && self.fingerprint.is_none() {
            format!(
                "the host key {fingerprint} is unknown: check it, then add it to known_hosts or set host_key"
            )
        } else {
            format!("the host key {fingerprint} is not the known one, so this may be another server")
        }))
    }
}

fn in_ssh_folder(name: &str) -> Option<PathBuf> {
    Some(env::home_dir()?.join(".ssh").join(name)).filter(|path| path.exists())
}

impl Login {
    pub fn new(authority: &str, settings: &config::Sftp, timeout: Duration) -> Result<Self, String> {
        let url = url::Url::parse(&format!("sftp://{authority}"))
            .map_err(|error| format!("has a bad URL: {error}"))?;
        let mut settings = settings.clone();
        settings.password =
            settings.password.or(url.password().map(|password| Secret(decoded(password).into())));
        let user = settings
            .user
            .take()
            .map(|user| user.0)
            .or(Some(decoded(url.username())).filter(|user| !user.is_empty()));
        Ok(Self {
            host: url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned(),
            port: url.port().unwrap_or(22),
            user: user.or(env::var("USER").ok()).ok_or("needs a user")?,
            settings,
            timeout,
        })
    }

    fn trust(&self) -> Answer<Trust> {
        let (mut keys, mut fingerprint) = (Vec::new(), None);
        let file =
            self.settings.known_hosts.clone().map(|path| path.0).or_else(|| in_ssh_folder("known_hosts"));
        match (self.settings.host_key.as_ref().map(|key| key.0.trim()), file) {
            (Some(text), _) if text.starts_with("SHA256:") => fingerprint = Some(text.to_owned()),
            (Some(text), _) => keys.push(
                text.parse()
                    .map_err(|_| Fault::Failed("host_key is not a public key or a fingerprint".into()))?,
            ),
            (None, Some(file)) => keys.extend(
                known_hosts::known_host_keys_path(&self.host, self.port, file)?
                    .into_iter()
                    .map(|(_, key)| key),
            ),
            (None, None) => {}
        }
        Ok(Trust { keys, fingerprint })
    }

    pub async fn connect(&self) -> Answer<Session> {
        let late = |_| Fault::Failed(format!("the server did not answer within {:?}", self.timeout));
        tokio::time::timeout(self.timeout, self.open()).await.map_err(late)?
    }

    async fn open(&self) -> Answer<Session> {
        let (trust, mut config) = (self.trust()?, client::Config::default());
        config.nodelay = true;
        // A server has several keys, and shows the kind that is asked for first.
        let is_known = |kind: &keys::Algorithm| {
            trust
                .keys
                .iter()
                .any(|key| key.algorithm() == *kind || (key.algorithm().is_rsa() && kind.clone().is_rsa()))
        };
        config.preferred.key.to_mut().sort_by_key(|kind| !is_known(kind));
        let mut ssh = client::connect(Arc::new(config), (self.host.as_str(), self.port), trust).await?;
        if !self.authenticate(&mut ssh).await? {
            return Err(Fault::Failed(format!(
                "authentication failed: the server refused {}'s password or key",
                self.user
            )));
        }
        let channel = ssh.channel_open_session().await?;
        channel.request_subsystem(true, "sftp").await?;
        let sftp = RawSftpSession::new(channel.into_stream());
        sftp.set_timeout(self.timeout.as_secs().max(1));
        sftp.init().await?;
        Ok(Session { sftp, ssh })
    }

    async fn authenticate(&self, ssh: &mut Handle<Trust>) -> Answer<bool> {
        let config::Sftp { password, key_file, key_passphrase, .. } = &self.settings;
        let load = |path: &PathBuf| keys::load_secret_key(path, key_passphrase.as_ref().map(Secret::text));
        let keys = match (key_file, password) {
            (Some(path), _) => vec![load(&path.0).map_err(|error| {
                Fault::Failed(format!("key_file cannot be read, or its key_passphrase is wrong: {error}"))
            })?],
            (None, Some(_)) => Vec::new(),
            (None, None) => {
                let usual = ["id_ed25519", "id_ecdsa", "id_rsa"].into_iter().filter_map(in_ssh_folder);
                usual.filter_map(|path| load(&path).ok()).collect()
            }
        };
        for key in keys {
            let hash =
                if key.algorithm().is_rsa() { ssh.best_supported_rsa_hash().await?.flatten() } else { None };
            if ssh
                .authenticate_publickey(&self.user, PrivateKeyWithHashAlg::new(Arc::new(key), hash))
                .await?
                .success()
            {
                return Ok(true);
            }
        }
        let Some(password) = password else { return Ok(false) };
        Ok(ssh.authenticate_password(&self.user, password.text()).await?.success())
    }
}
