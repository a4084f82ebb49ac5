//! A folder of any storage as a read-only `ObjectStore`, for libraries that want one.

use std::{fmt, future, sync::Arc};

use async_trait::async_trait;
use futures::{
    StreamExt, TryFutureExt,
    stream::{self, BoxStream},
};
use object_store::{
    CopyOptions, GetOptions, GetResult, GetResultPayload, ListResult, MultipartUpload, ObjectMeta,
    ObjectStore, PutMultipartOptions, PutOptions, PutPayload, PutResult, Result, path::Path,
};
use parking_lot::Mutex;

use super::{Object, Storage, join};

#[derive(Clone)]
pub struct ObjectStoreView {
    storage: Storage,
    root: String,
    /// The storage's last error, which says more than a library's echo of it.
    pub failure: Arc<Mutex<Option<crate::Error>>>,
}

fn other(cause: impl ToString) -> object_store::Error {
    object_store::Error::Generic { store: "table", source: cause.to_string().into() }
}

fn read_only<T>() -> Result<T> {
    Err(other("sources are read-only"))
}

impl ObjectStoreView {
    pub fn new(storage: Storage, root: &str) -> Self {
        Self { storage, root: join(root, ""), failure: Arc::default() }
    }

    async fn with<T: Send + 'static>(
        self,
        path: Path,
        work: impl FnOnce(&Self, &str) -> crate::Result<T> + Send + 'static,
    ) -> Result<T> {
        let failure = self.failure.clone();
        let done = tokio::task::spawn_blocking(move || work(&self, &format!("{}{path}", self.root))).await?;
        done.map_err(|error| other(failure.lock().insert(error)))
    }

    fn meta(&self, object: &Object) -> Result<ObjectMeta> {
        Ok(ObjectMeta {
            location: Path::parse(object.key.strip_prefix(&self.root).unwrap_or(&object.key))?,
            last_modified: object.modified.map(Into::into).unwrap_or_default(),
            size: object.bytes,
            e_tag: None,
            version: None,
        })
    }
}

#[async_trait]
impl ObjectStore for ObjectStoreView {
    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        let missing = || object_store::Error::NotFound {
            path: path.to_string(),
            source: "there is no such file".into(),
        };
        let object =
            self.clone().with(path.clone(), |view, key| view.storage.stat(key)).await?.ok_or_else(missing)?;
        let range = match options.range {
            _ if options.head => 0..0,
            Some(range) => range.as_range(object.bytes).map_err(other)?,
            None => 0..object.bytes,
        };
        let (meta, wanted) = (self.meta(&object)?, range.clone());
        let bytes = self.clone().with(path.clone(), move |view, _| view.storage.range(&object, wanted)).await;
        let payload = GetResultPayload::Stream(stream::once(future::ready(bytes)).boxed());
        Ok(GetResult { payload, meta, range, attributes: Default::default(), extensions: Default::default() })
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        let listed = self.clone().with(prefix.cloned().unwrap_or_default(), |view, key| {
            let files = view.storage.descendants(key, usize::MAX, |_| true)?;
            Ok(stream::iter(files.iter().map(|file| view.meta(file)).collect::<Vec<_>>()))
        });
        listed.try_flatten_stream().boxed()
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        let children = self
            .clone()
            .with(prefix.cloned().unwrap_or_default(), |view, key| view.storage.children(key))
            .await?;
        let folders =
            children.folders.iter().map(|key| Path::parse(key.strip_prefix(&self.root).unwrap_or(key)));
        Ok(ListResult {
            common_prefixes: folders.collect::<Result<_, _>>()?,
            objects: children.files.iter().map(|file| self.meta(file)).collect::<Result<_>>()?,
            extensions: Default::default(),
        })
    }

    async fn put_opts(&self, _: &Path, _: PutPayload, _: PutOptions) -> Result<PutResult> {
        read_only()
    }

    async fn put_multipart_opts(&self, _: &Path, _: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        read_only()
    }

    fn delete_stream(&self, _: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        stream::iter([read_only()]).boxed()
    }

    async fn copy_opts(&self, _: &Path, _: &Path, _: CopyOptions) -> Result<()> {
        read_only()
    }
}

impl fmt::Display for ObjectStoreView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.storage.name(&self.root))
    }
}

impl fmt::Debug for ObjectStoreView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
