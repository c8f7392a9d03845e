//! Basic authentication against bcrypt hashes.
//!
//! bcrypt is slow on purpose, so verdicts are remembered under a keyed digest of the credentials.
//! A scraper pays once, and after that no amount of guessing by others delays it.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{anyhow, ensure};
use axum::http::HeaderValue;
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use ring::hmac;
use ring::rand::SystemRandom;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use crate::http::Refusal;

/// How long credentials that are new to us may wait for their turn.
const PATIENCE: Duration = Duration::from_secs(5);

/// After a wrong password bcrypt rests for this many times as long as it ran, so that guessing
/// takes a fifth of a core at most.
const REST_FACTOR: u32 = 4;

const WRONG_REMEMBERED: usize = 64;

type Digest = Vec<u8>;

pub struct Passwords {
    hashes: BTreeMap<String, String>,
    digest_key: hmac::Key,
    turn: Arc<Semaphore>,
    verdicts: Arc<Mutex<Verdicts>>,
}

#[derive(Default)]
struct Verdicts {
    right_by_user: HashMap<String, Digest>,
    wrong: VecDeque<Digest>,
}

impl Passwords {
    /// `None` when there are no users, and so no need for a password.
    pub fn new(hashes: &BTreeMap<String, String>) -> anyhow::Result<Option<Self>> {
        if hashes.is_empty() {
            return Ok(None);
        }
        for (user, hash) in hashes {
            ensure!(
                !user.contains(':'),
                "a user's name has a colon in it; write `NAME: HASH`, with a space"
            );
            ensure!(
                hash.parse::<bcrypt::HashParts>()
                    .is_ok_and(|parts| (4..=31).contains(&parts.get_cost())),
                "the password of {user:?} must be a bcrypt hash, such as `htpasswd -nBC 10 \"\"` \
                 prints after the colon"
            );
        }
        let digest_key = hmac::Key::generate(hmac::HMAC_SHA256, &SystemRandom::new())
            .map_err(|_| anyhow!("the system gives no random numbers"))?;
        let turn = Arc::new(Semaphore::new(1));
        Ok(Some(Self { hashes: hashes.clone(), digest_key, turn, verdicts: Arc::default() }))
    }

    pub async fn check(&self, authorization: Option<&HeaderValue>) -> Result<(), Refusal> {
        let credentials = authorization.and_then(decode).ok_or(Refusal::Unauthorized)?;
        let digest = hmac::sign(&self.digest_key, &credentials).as_ref().to_vec();
        let recall = || self.verdicts.lock().recall(&digest);
        if let Some(verdict) = recall() {
            return verdict;
        }
        let turn = timeout(PATIENCE, self.turn.clone().acquire_owned()).await;
        // Whoever was ahead of us may have brought the same credentials.
        if let Some(verdict) = recall() {
            return verdict;
        }
        let Ok(Ok(turn)) = turn else { return Err(Refusal::Overloaded) };

        let colon = memchr::memchr(b':', &credentials).ok_or(Refusal::Unauthorized)?;
        let user = String::from_utf8_lossy(&credentials[..colon]).into_owned();
        // An unknown user costs as much as a known one, or timing would tell who exists.
        let is_known = self.hashes.contains_key(&user);
        let hash = self.hashes.get(&user).or(self.hashes.values().next()).cloned();
        let verdicts = self.verdicts.clone();
        // The job keeps the turn and records the verdict, because the client may hang up meanwhile.
        let job = spawn_blocking(move || {
            let began = Instant::now();
            let matches = bcrypt::verify(&credentials[colon + 1..], &hash.unwrap_or_default());
            if matches.unwrap_or(false) && is_known {
                verdicts.lock().right_by_user.insert(user, digest);
                return Ok(());
            }
            verdicts.lock().remember_wrong(digest);
            let rest = tokio::time::sleep(began.elapsed() * REST_FACTOR);
            tokio::spawn(async move {
                rest.await;
                drop(turn);
            });
            Err(Refusal::Unauthorized)
        });
        job.await.unwrap_or(Err(Refusal::Unauthorized))
    }
}

impl Verdicts {
    fn recall(&self, digest: &Digest) -> Option<Result<(), Refusal>> {
        if self.right_by_user.values().any(|right| right == digest) {
            return Some(Ok(()));
        }
        self.wrong.contains(digest).then_some(Err(Refusal::Unauthorized))
    }

    fn remember_wrong(&mut self, digest: Digest) {
        self.wrong.truncate(WRONG_REMEMBERED - 1);
        self.wrong.push_front(digest);
    }
}

/// The `user:password` in an `Authorization` header.
fn decode(authorization: &HeaderValue) -> Option<Vec<u8>> {
    let (scheme, encoded) = authorization.to_str().ok()?.split_once(' ')?;
    BASE64_STANDARD.decode(encoded.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passwords() -> Passwords {
        let users = [("ana", "pä:ss"), ("bo", "other")];
        let hashes = users.map(|(user, word)| (user.to_owned(), bcrypt::hash(word, 4).unwrap()));
        Passwords::new(&hashes.into()).unwrap().unwrap()
    }

    async fn log_in(passwords: &Passwords, credentials: &str) -> Result<(), Refusal> {
        let header = format!("Basic {}", BASE64_STANDARD.encode(credentials));
        passwords.check(Some(&header.parse().unwrap())).await
    }

    #[tokio::test]
    async fn only_a_users_own_password_is_accepted_the_first_time_or_the_second() {
        let passwords = passwords();
        for _ in 0..2 {
            assert_eq!(log_in(&passwords, "ana:pä:ss").await, Ok(()));
            for wrong in ["ana:other", "ana:", "ana", "bo:pä:ss", "nobody:pä:ss", ":pä:ss"] {
                assert_eq!(log_in(&passwords, wrong).await, Err(Refusal::Unauthorized), "{wrong}");
            }
        }
    }

    #[tokio::test]
    async fn known_credentials_do_not_wait_for_bcrypt() {
        let passwords = passwords();
        assert_eq!(log_in(&passwords, "bo:other").await, Ok(()));
        passwords.turn.close();
        assert_eq!(log_in(&passwords, "bo:other").await, Ok(()));
        assert_eq!(log_in(&passwords, "bo:guess").await, Err(Refusal::Overloaded));
    }
}
