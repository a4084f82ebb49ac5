//! S3's settings and credentials: the source's own, else the environment's, else a profile's, else the host's role.

use std::{collections::HashMap, env, path::PathBuf, sync::Arc};

use futures::FutureExt;
use ini::Ini;
use object_store::{
    ObjectStore,
    aws::{AmazonS3Builder, resolve_bucket_region},
};

use super::{
    Answer, Fault,
    cloud::{Connector, fault},
    location::Network,
};
use crate::config::{S3, Secret};

pub fn connector(bucket: &str, settings: &S3, network: Network) -> Result<Connector, String> {
    if settings.access_key_id.is_some() != settings.secret_access_key.is_some() {
        return Err("needs both access_key_id and secret_access_key, or neither".into());
    }
    settings.endpoint.as_ref().map(|endpoint| network.permit(&endpoint.0)).transpose()?;
    let (bucket, settings) = (bucket.to_owned(), settings.clone());
    Ok(Box::new(move || connect(bucket.clone(), settings.clone(), network.clone()).boxed()))
}

fn variable(names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()))
}

/// A profile's settings from the two files that AWS's tools share.
fn profile(name: &str) -> HashMap<String, String> {
    let in_config = if name == "default" { name.to_owned() } else { format!("profile {name}") };
    let files = [
        ("AWS_CONFIG_FILE", "config", in_config.as_str()),
        ("AWS_SHARED_CREDENTIALS_FILE", "credentials", name),
    ];
    let section = |(moved_by, file, section): (&str, &str, &str)| {
        let path = variable(&[moved_by])
            .map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(".aws").join(file)))?;
        Ini::load_from_file_noescape(path).ok()?.delete(Some(section))
    };
    files.into_iter().filter_map(section).flatten().collect()
}

async fn connect(bucket: String, settings: S3, network: Network) -> Answer<Arc<dyn ObjectStore>> {
    let named = settings.profile.clone().map(|name| name.0).or_else(|| variable(&["AWS_PROFILE"]));
    let mut profile = profile(named.as_deref().unwrap_or("default"));
    let own = [&settings.access_key_id, &settings.secret_access_key, &settings.session_token]
        .map(|secret| secret.as_ref().map(Secret::text).map(str::to_owned));
    let names = ["aws_access_key_id", "aws_secret_access_key", "aws_session_token"];
    let inherited =
        names.map(|name| variable(&[&name.to_uppercase()]).filter(|_| settings.profile.is_none()));
    let keys =
        [own, inherited, names.map(|name| profile.remove(name))].into_iter().find(|keys| keys[0].is_some());
    let mut builder = match (keys, named) {
        _ if settings.anonymous => AmazonS3Builder::new().with_skip_signature(true),
        (Some([Some(id), secret, token]), _) => {
            let builder = AmazonS3Builder::new()
                .with_access_key_id(id)
                .with_secret_access_key(secret.unwrap_or_default());
            token.into_iter().fold(builder, AmazonS3Builder::with_token)
        }
        // Falling back on the host's role would read as someone else.
        (_, Some(name)) => return Err(Fault::Failed(format!("the AWS profile {name} has no access keys"))),
        _ => AmazonS3Builder::from_env(),
    };
    let endpoint = settings.endpoint.map(|endpoint| endpoint.0);
    let endpoint = endpoint
        .or_else(|| variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"]))
        .or_else(|| profile.remove("endpoint_url"));
    let region =
        settings.region.map(|region| region.0).or_else(|| variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]));
    let options = network.client_options()?;
    let region = match (region, &endpoint) {
        (None, None) => resolve_bucket_region(&bucket, &options).await.ok(),
        (region, _) => region,
    };
    if let Some(endpoint) = endpoint {
        network.permit(&endpoint).map_err(|why| Fault::Failed(format!("it {why}")))?;
        builder = builder.with_endpoint(endpoint);
    }
    let region = region.or_else(|| profile.remove("region")).unwrap_or_else(|| "us-east-1".into());
    let builder = builder.with_bucket_name(bucket).with_region(region).with_client_options(options);
    Ok(Arc::new(builder.with_retry(network.retries()).build().map_err(fault)?))
}
