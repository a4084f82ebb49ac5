//! libpq's `sslmode` and `sslrootcert`.

use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::sources::database::tls::{self, Check};

pub struct Settings {
    pub mode: SslMode,
    check: Check,
    root: Option<String>,
}

impl Settings {
    /// With no `sslmode`, a server off this machine must prove who it is.
    pub fn new(sslmode: Option<&str>, root: Option<String>, is_local: bool) -> Option<Self> {
        let (mode, check) =
            match sslmode.unwrap_or(if is_local && root.is_none() { "prefer" } else { "verify-full" }) {
                "disable" => (SslMode::Disable, Check::Nothing),
                "allow" | "prefer" => (SslMode::Prefer, Check::Nothing),
                "require" if root.is_none() => (SslMode::Require, Check::Nothing),
                "require" | "verify-ca" => (SslMode::Require, Check::Authority),
                "verify-full" => (SslMode::Require, Check::AuthorityAndName),
                _ => return None,
            };
        Some(Self { mode, check, root })
    }

    pub fn connector(&self) -> Result<MakeRustlsConnect, String> {
        tls::client(self.check, self.root.as_deref().filter(|root| *root != "system"))
            .map(MakeRustlsConnect::new)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_server_goes_unverified_by_default() {
        let check = |mode, is_local| Settings::new(mode, None, is_local).map(|settings| settings.check);
        assert_eq!(check(None, false), Some(Check::AuthorityAndName));
        assert_eq!(check(None, true), Some(Check::Nothing));
        assert_eq!(check(Some("require"), false), Some(Check::Nothing));
        assert_eq!(check(Some("verify"), false), None);
    }
}
