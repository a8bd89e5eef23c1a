//! Holds folders of documents against what earlier imports stored.

use anyhow::{Result, ensure};
use futures::TryStreamExt;
use keepsake_client::Client;
use keepsake_contract::v1::{DeleteDocumentRequest, ListDocumentsRequest};

use super::read::{FOLDER_KEY, Folder, Options, Sources};
use crate::client::PAGE_SIZE;

/// Gives the documents whose file is gone. It fails if a file would replace the document of another
/// folder of the same name, unless the user chose the prefix.
pub async fn compare(client: &Client, options: &Options, sources: &Sources) -> Result<Vec<String>> {
    let mut fileless = Vec::new();
    if sources.marks.is_empty() {
        return Ok(fileless);
    }
    let mut stored = client.list(ListDocumentsRequest {
        user_id: options.user.clone().unwrap_or_default(),
        project_wide: options.project_wide,
        page_size: PAGE_SIZE,
        ..Default::default()
    });
    while let Some(document) = stored.try_next().await? {
        let (id, Some(mark)) = (document.id, document.metadata.get(FOLDER_KEY)) else { continue };
        let lacks_it = |folder: &Folder| {
            let name = id.strip_prefix(&folder.prefix).filter(|_| folder.mark == *mark);
            name.is_some_and(|name| matches!(folder.path.join(name).try_exists(), Ok(false)))
        };
        match sources.marks.get(&id) {
            Some(own) => ensure!(
                own == mark || options.prefix.is_some(),
                "the document {id:?} came from another folder of this name; pass a --prefix of its \
                 own for this one, or that one's to replace its documents"
            ),
            None if sources.folders.iter().any(lacks_it) => fileless.push(id),
            None => {}
        }
    }
    Ok(fileless)
}

pub async fn prune(client: &Client, options: &Options, documents: Vec<String>) -> Result<()> {
    for document_id in documents {
        let request = DeleteDocumentRequest {
            user_id: options.user.clone().unwrap_or_default(),
            project_wide: options.project_wide,
            document_id,
            ..Default::default()
        };
        client.call(request).await?;
    }
    Ok(())
}
