//! Bounds the number of runtimes, so that one user cannot push out another's.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{HOST_LIMIT, USER_LIMIT};
use crate::problem::Problem;

#[derive(Clone)]
pub struct Seats {
    per_user: usize,
    in_all: usize,
    taken: Arc<Mutex<Taken>>,
}

#[derive(Default)]
struct Taken {
    by_user: HashMap<u32, usize>,
    in_all: usize,
}

/// Given back when dropped.
pub struct Seat {
    owner: u32,
    taken: Arc<Mutex<Taken>>,
}

impl Seats {
    pub fn new(per_user: usize, in_all: usize) -> Self {
        Self { per_user, in_all, taken: Arc::default() }
    }

    pub fn taken(&self) -> usize {
        self.taken.lock().in_all
    }

    pub fn take(&self, owner: u32) -> Result<Seat, Problem> {
        let mut taken = self.taken.lock();
        if taken.by_user.get(&owner).is_some_and(|&seats| seats >= self.per_user) {
            let limit = self.per_user;
            return Err(USER_LIMIT.because(format!("uid {owner} has more than {limit} runtimes")));
        }
        if taken.in_all >= self.in_all {
            let limit = self.in_all;
            return Err(HOST_LIMIT.because(format!("the host has more than {limit} runtimes")));
        }
        *taken.by_user.entry(owner).or_default() += 1;
        taken.in_all += 1;
        Ok(Seat { owner, taken: Arc::clone(&self.taken) })
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut taken = self.taken.lock();
        taken.in_all -= 1;
        match taken.by_user.get_mut(&self.owner) {
            Some(seats) if *seats > 1 => *seats -= 1,
            _ => _ = taken.by_user.remove(&self.owner),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_user_at_the_limit_leaves_room_for_others() {
        let seats = Seats::new(2, 3);
        let refusal = |owner| seats.take(owner).err().map(|problem| problem.reason);
        let greedy = [seats.take(1000).unwrap(), seats.take(1000).unwrap()];
        assert_eq!(refusal(1000), Some(&USER_LIMIT));

        let _modest = seats.take(1001).unwrap();
        assert_eq!(refusal(1002), Some(&HOST_LIMIT));

        drop(greedy);
        assert_eq!(refusal(1000), None);
    }
}
