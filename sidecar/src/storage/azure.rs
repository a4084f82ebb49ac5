//! Azure Blob's and ADLS Gen2's settings and credentials: the source's own, else the environment's, else the host's.

use std::{collections::HashMap, env, future, sync::Arc};

use futures::FutureExt;
use object_store::{
    ObjectStore,
    azure::{AzureConfigKey as Key, MicrosoftAzureBuilder},
};

use super::{
    Answer, Fault,
    cloud::{Connector, fault},
    location::Network,
};
use crate::config::{Azure, Expanded, Secret};

/// `authority` is `container`, or `container@account.dfs.core.windows.net`.
pub fn connector(authority: &str, settings: &Azure, network: Network) -> Result<Connector, String> {
    settings.endpoint.as_ref().map(|endpoint| network.permit(&endpoint.0)).transpose()?;
    let (authority, settings) = (authority.to_owned(), settings.clone());
    Ok(Box::new(move || future::ready(connect(&authority, &settings, &network)).boxed()))
}

fn connect(authority: &str, settings: &Azure, network: &Network) -> Answer<Arc<dyn ObjectStore>> {
    let plain = |setting: &Option<Expanded<String>>| setting.as_ref().map(|text| text.0.clone());
    let secret = |setting: &Option<Secret>| setting.as_ref().map(|text| text.text().to_owned());
    let secrets = [&settings.key, &settings.sas_token, &settings.client_secret, &settings.connection_string];
    let is_explicit = settings.anonymous || settings.use_cli || secrets.iter().any(|secret| secret.is_some());
    let connection = match is_explicit {
        true => secret(&settings.connection_string),
        false => env::var("AZURE_STORAGE_CONNECTION_STRING").ok(),
    };
    let pairs =
        connection.iter().flat_map(|text| text.split(';')).filter_map(|pair| pair.trim().split_once('='));
    let connection: HashMap<String, &str> = pairs.map(|(name, value)| (name.to_lowercase(), value)).collect();
    let listed = |name: &str| connection.get(name).map(|value| (*value).to_owned());

    let (container, host) =
        authority.split_once('@').map_or((authority, None), |(name, host)| (name, host.split_once('.')));
    let account =
        host.map(|(account, _)| account.to_owned()).or(plain(&settings.account)).or(listed("accountname"));
    // A Gen2 account also answers the Blob API, on its other name.
    let domain = host.map(|(_, domain)| domain.replacen("dfs.", "blob.", 1));
    let domain = domain.or(listed("endpointsuffix").map(|suffix| format!("blob.{suffix}")));
    let usual = account.as_ref().zip(domain).map(|(account, domain)| format!("https://{account}.{domain}"));
    let values = [
        (Key::ContainerName, Some(container.to_owned())),
        (Key::Endpoint, plain(&settings.endpoint).or(listed("blobendpoint")).or(usual)),
        (Key::AccountName, account),
        (Key::AccessKey, secret(&settings.key).or(listed("accountkey"))),
        (Key::SasKey, secret(&settings.sas_token).or(listed("sharedaccesssignature"))),
        (Key::AuthorityId, plain(&settings.tenant_id)),
        (Key::ClientId, plain(&settings.client_id)),
        (Key::ClientSecret, secret(&settings.client_secret)),
        (Key::UseAzureCli, settings.use_cli.then(|| "true".into())),
        (Key::SkipSignature, settings.anonymous.then(|| "true".into())),
    ];
    let mut builder =
        if is_explicit { MicrosoftAzureBuilder::new() } else { MicrosoftAzureBuilder::from_env() };
    for (key, value) in values {
        builder = value.into_iter().fold(builder, |builder, value| builder.with_config(key, value));
    }
    if let Some(endpoint) = builder.get_config_value(&Key::Endpoint) {
        network.permit(&endpoint).map_err(|why| Fault::Failed(format!("it {why}")))?;
    }
    let builder = builder.with_client_options(network.client_options()?).with_retry(network.retries());
    Ok(Arc::new(builder.build().map_err(fault)?))
}
