//! The settings of a file source, which are also the flags for `-f`.

use std::path::PathBuf;

use indexmap::IndexMap;
use isoql_planner::Type;
use serde::Deserialize;

use super::{Expanded, Secret};

#[derive(Debug, Clone, Default, Deserialize, clap::Args)]
#[serde(deny_unknown_fields, default)]
#[command(next_help_heading = "Files given with -f")]
pub struct File {
    /// A URL can hold a password or a signature.
    #[arg(skip)]
    pub path: Option<Secret>,
    /// The format, if neither the name nor the content tells it
    #[arg(long = "input-format", id = "input_format", value_name = "FORMAT")]
    pub format: Option<FileFormat>,
    /// Make a table of each file and subfolder of a folder
    #[arg(long)]
    pub namespace: bool,
    /// Types that replace the inferred ones, by column.
    #[arg(skip)]
    pub columns: IndexMap<String, Type>,
    /// All of the table's columns, in place of those that the files have.
    #[arg(skip)]
    pub schema: IndexMap<String, Type>,
    /// The encoding of text that is not UTF-8, such as windows-1252
    #[arg(long)]
    pub encoding: Option<String>,
    /// The character between the fields of a CSV file
    #[arg(long, value_parser = character)]
    pub delimiter: Option<char>,
    /// The character around a quoted field, or '' for none [default: "]
    #[arg(long)]
    pub quote: Option<String>,
    /// The character before a quote inside a quoted field [default: the quote]
    #[arg(long)]
    pub escape: Option<char>,
    /// Skip the lines that start with this character
    #[arg(long)]
    pub comment: Option<char>,
    /// How many lines to skip before the header
    #[arg(long, value_name = "LINES")]
    pub skip_lines: Option<u64>,
    /// Whether the first row names the columns
    #[arg(long, value_name = "true|false")]
    pub header: Option<bool>,
    /// A text that means NULL, such as NA; may be repeated
    #[arg(long = "null-value", value_name = "TEXT", allow_hyphen_values = true)]
    pub null_values: Vec<String>,
    /// How to read a date such as 03/04/2024
    #[arg(long)]
    pub date_order: Option<DateOrder>,
    /// A pattern for dates or timestamps, such as %d%m%y
    #[arg(long, value_name = "PATTERN")]
    pub date_format: Option<String>,
    /// The mark before a number's fraction
    #[arg(long)]
    pub decimal_mark: Option<DecimalMark>,
    /// Read every value of a CSV or XML file as text
    #[arg(long)]
    pub all_text: bool,
    /// The keys that lead to the rows of a JSON file, such as data.items
    #[arg(long, value_name = "KEYS")]
    pub record_path: Option<String>,
    /// Read each JSON row whole, as the column `document`
    #[arg(long)]
    pub document: bool,
    /// The element that is a row of an XML file
    #[arg(long, value_name = "NAME")]
    pub row_tag: Option<String>,
    /// A version of a Delta table
    #[arg(long = "table-version", id = "table_version", value_name = "NUMBER")]
    pub version: Option<u64>,
    /// A snapshot of an Iceberg table
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    pub snapshot_id: Option<i64>,
    /// Read a Delta or Iceberg table as it was at this time
    #[arg(long, value_name = "TIMESTAMP")]
    pub as_of: Option<String>,
    /// Allow HTTP without TLS to a host other than this one
    #[arg(long)]
    pub allow_http: bool,
    /// Authorities to trust besides the system's, as PEM.
    #[arg(skip)]
    pub ca_file: Option<Expanded<PathBuf>>,
    /// Seconds to wait for a store to answer.
    #[arg(skip)]
    pub timeout: Option<f64>,
    #[arg(skip)]
    pub s3: S3,
    #[arg(skip)]
    pub azure: Azure,
    #[arg(skip)]
    pub sftp: Sftp,
    #[arg(skip)]
    pub http: Http,
}

/// A tab is hard to type in a shell.
fn character(text: &str) -> Result<char, std::char::ParseCharError> {
    if matches!(text, "\\t" | "tab") { Ok('\t') } else { text.parse() }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct S3 {
    pub endpoint: Option<Expanded<String>>,
    pub region: Option<Expanded<String>>,
    pub access_key_id: Option<Secret>,
    pub secret_access_key: Option<Secret>,
    pub session_token: Option<Secret>,
    pub profile: Option<Expanded<String>>,
    pub anonymous: bool,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Azure {
    pub account: Option<Expanded<String>>,
    pub endpoint: Option<Expanded<String>>,
    pub key: Option<Secret>,
    pub sas_token: Option<Secret>,
    pub connection_string: Option<Secret>,
    pub tenant_id: Option<Expanded<String>>,
    pub client_id: Option<Expanded<String>>,
    pub client_secret: Option<Secret>,
    pub use_cli: bool,
    pub anonymous: bool,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Sftp {
    pub user: Option<Expanded<String>>,
    pub password: Option<Secret>,
    pub key_file: Option<Expanded<PathBuf>>,
    pub key_passphrase: Option<Secret>,
    pub known_hosts: Option<Expanded<PathBuf>>,
    /// The server's public key, or its SHA256 fingerprint.
    pub host_key: Option<Expanded<String>>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Http {
    pub headers: IndexMap<String, Secret>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum FileFormat {
    Parquet,
    #[serde(alias = "tsv")]
    #[value(alias = "tsv")]
    Csv,
    #[serde(alias = "jsonl", alias = "ndjson")]
    #[value(aliases = ["jsonl", "ndjson"])]
    Json,
    Xml,
    Delta,
    Iceberg,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    Dmy,
    Mdy,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum DecimalMark {
    Point,
    Comma,
}

impl File {
    pub fn at(self, path: &str) -> Self {
        Self { path: Some(Secret(path.into())), ..self }
    }

    /// Makes the local paths in it relative to a folder.
    pub(super) fn anchor(&mut self, folder: &std::path::Path) {
        if let Some(path) =
            self.path.as_mut().filter(|path| !path.text().contains("://") && path.text() != "-")
        {
            *path = Secret(folder.join(path.text()).display().to_string().into());
        }
        for path in
            [&mut self.ca_file, &mut self.sftp.key_file, &mut self.sftp.known_hosts].into_iter().flatten()
        {
            path.0 = match (path.0.strip_prefix("~"), std::env::home_dir()) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => folder.join(&path.0),
            };
        }
    }
}
