//! libpq's `sslmode` and `sslrootcert`, on rustls.

use std::sync::Arc;

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{self, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
enum Check {
    Nothing,
    Authority,
    AuthorityAndName,
}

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
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match self.root.as_deref().filter(|root| *root != "system") {
            _ if self.check == Check::Nothing => Vec::new(),
            Some(path) => CertificateDer::pem_file_iter(path)
                .and_then(Iterator::collect)
                .map_err(|error| format!("{path}: {error}"))?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        let provider = crypto::aws_lc_rs::default_provider();
        let verifier =
            Verifier { check: self.check, roots, algorithms: provider.signature_verification_algorithms };
        let builder =
            ClientConfig::builder_with_provider(Arc::new(provider)).with_safe_default_protocol_versions();
        let builder = builder
            .map_err(|error| error.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        Ok(MakeRustlsConnect::new(builder.with_no_client_auth()))
    }
}

#[derive(Debug)]
struct Verifier {
    check: Check,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.check >= Check::Authority {
            let server = ParsedCertificate::try_from(server)?;
            verify_server_cert_signed_by_trust_anchor(
                &server,
                &self.roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
            if self.check == Check::AuthorityAndName {
                verify_server_name(&server, name).map_err(|_| CertificateError::NotValidForName)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, cert, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, cert, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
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
