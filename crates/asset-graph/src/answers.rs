//! What a caller has worked out from a file's content, kept in the cache for the next run.

use crate::{Outcome, hash::Fingerprint};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

/// Each answer, by the fingerprint of the build, the question and the content.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Answers(Mutex<BTreeMap<String, Value>>);

impl Answers {
    fn all(&self) -> MutexGuard<'_, BTreeMap<String, Value>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn to_map(&self) -> BTreeMap<String, Value> {
        self.all().clone()
    }
}

impl PartialEq for Answers {
    fn eq(&self, other: &Self) -> bool {
        self.to_map() == *other.all()
    }
}

impl Outcome {
    /// What `work` makes of `content`, which must be all that it reads. It is not called if the last
    /// commit of this build was asked the same `question` about the same content.
    #[doc(hidden)]
    pub fn answer<T: Serialize + DeserializeOwned>(
        &self,
        question: &str,
        content: &[u8],
        work: impl FnOnce(&[u8]) -> T,
    ) -> T {
        let key = Fingerprint::of(&(&self.cache.build, question, content)).to_string();
        let known = self.last_answers.get(&key);
        let answer = known
            .and_then(|known| T::deserialize(known).ok())
            .unwrap_or_else(|| work(content));
        if let Ok(value) = serde_json::to_value(&answer) {
            self.cache.answers.all().insert(key, value);
        }
        answer
    }
}
