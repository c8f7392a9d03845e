//! Small maps whose size no runtime can drive up.

use crate::event::{Kind, Name};

/// The name under which whatever does not fit in a table is counted.
pub const OTHER: Name = Name::new_static(crate::event::step::phase::OTHER);
const NAME_LEN_MAX: usize = 64;

/// Values by name, in order of first sight: at most `LIMIT` of them, and [`OTHER`].
#[derive(Clone, Debug)]
pub struct Table<T, const LIMIT: usize> {
    rows: Vec<(Name, T)>,
    /// Pause after pause names its phases in the same order, so a search starts after the last hit.
    next: usize,
}

impl<T, const LIMIT: usize> Default for Table<T, LIMIT> {
    fn default() -> Self {
        Self { rows: Vec::new(), next: 0 }
    }
}

impl<T, const LIMIT: usize> Table<T, LIMIT> {
    /// The row for `name`, unless the name is empty, too long or one too many.
    #[inline]
    pub fn row(&mut self, name: &Name, new: impl FnOnce() -> T) -> Option<&mut T> {
        let index =
            self.find(name).or_else(|| self.admits(name).then(|| self.push(name, new())))?;
        Some(&mut self.rows[index].1)
    }

    pub fn row_or_other(&mut self, name: &Name, new: impl FnOnce() -> T) -> &mut T {
        let index = self.find(name).unwrap_or_else(|| match self.admits(name) {
            true => self.push(name, new()),
            false => self.find(&OTHER).unwrap_or_else(|| self.push(&OTHER, new())),
        });
        &mut self.rows[index].1
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.iter().find_map(|(known, value)| (known == name).then_some(value))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Name, &T)> {
        self.rows.iter().map(|(name, value)| (name, value))
    }

    #[inline]
    fn find(&mut self, name: &str) -> Option<usize> {
        let expected = if self.next < self.rows.len() { self.next } else { 0 };
        // Most names are constants, and then the very same text.
        let index = match self.rows.get(expected) {
            Some((known, _)) if std::ptr::eq(known.as_str(), name) => expected,
            _ => self.search(name)?,
        };
        self.next = index + 1;
        Some(index)
    }

    #[inline(never)]
    fn search(&self, name: &str) -> Option<usize> {
        (self.next..self.rows.len()).chain(0..self.next).find(|&index| self.rows[index].0 == name)
    }

    #[cold]
    fn admits(&self, name: &Name) -> bool {
        let named = self.rows.iter().filter(|(known, _)| *known != OTHER);
        *name == OTHER || (1..=NAME_LEN_MAX).contains(&name.len()) && named.count() < LIMIT
    }

    fn push(&mut self, name: &Name, value: T) -> usize {
        self.rows.reserve_exact(1);
        self.rows.push((name.clone(), value));
        self.rows.len() - 1
    }
}

/// A value for each kind of pause that a runtime has.
#[derive(Clone, Debug)]
pub struct ByKind<T>([Option<Box<T>>; Kind::ALL.len()]);

impl<T> Default for ByKind<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T> ByKind<T> {
    pub(super) fn row(&mut self, kind: Kind, new: impl FnOnce() -> T) -> &mut T {
        self.0[kind as usize].get_or_insert_with(|| Box::new(new()))
    }

    pub(super) fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().filter_map(Option::as_deref_mut)
    }

    pub fn get(&self, kind: Kind) -> Option<&T> {
        self.0[kind as usize].as_deref()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Kind, &T)> {
        Kind::ALL.into_iter().filter_map(|kind| Some((kind, self.get(kind)?)))
    }
}
