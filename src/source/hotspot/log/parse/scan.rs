//! Reads the numbers that logs are made of. A decimal mark is a point or, by locale, a comma.
//!
//! The small readers are always inlined, which keeps a scanner in registers for a whole row.

use std::time::Duration;

use crate::event::Spread;

pub const SECOND: u64 = 1_000_000_000;
pub const MILLISECOND: u64 = 1_000_000;

/// Any number of this many digits fits in 64 bits.
const DIGITS_MAX: usize = 19;
const POWERS_OF_TEN: [u64; DIGITS_MAX] = {
    let (mut powers, mut exponent) = ([1; DIGITS_MAX], 1);
    while exponent < DIGITS_MAX {
        powers[exponent] = 10 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

/// The unread rest of some text. A read that fails may have consumed part of it.
#[derive(Clone, Copy)]
pub struct Scanner<'a>(pub &'a [u8]);

/// A number exactly as it was printed, so that sums of durations are exact.
#[derive(Clone, Copy)]
pub struct Decimal {
    digits: u64,
    /// The power of ten that `digits` is divided by.
    divisor: u64,
}

/// A space before and after a collection, as in `46091K(54656K)->48261K(54656K)`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Change {
    pub before: u64,
    pub after: u64,
    pub capacity_before: Option<u64>,
    pub capacity: Option<u64>,
}

impl Decimal {
    #[inline]
    pub fn value(self) -> f64 {
        self.digits as f64 / self.divisor as f64
    }

    #[inline]
    pub fn times(self, unit: u64) -> Option<u64> {
        match self.digits.checked_mul(unit) {
            Some(product) if self.divisor == 1 => Some(product),
            Some(product) => Some(product / self.divisor),
            None => self.times_widely(unit),
        }
    }

    #[cold]
    fn times_widely(self, unit: u64) -> Option<u64> {
        (u128::from(self.digits) * u128::from(unit) / u128::from(self.divisor)).try_into().ok()
    }

    /// `unit` is in nanoseconds.
    #[inline]
    pub fn duration(self, unit: u64) -> Option<Duration> {
        self.times(unit).map(Duration::from_nanos)
    }

    pub fn has_fraction(self) -> bool {
        self.divisor > 1
    }
}

impl<'a> Scanner<'a> {
    /// Starts after the first `phrase` in `text`.
    pub fn after(text: &'a [u8], phrase: &str) -> Option<Self> {
        find(text, phrase).map(|at| Self(&text[at + phrase.len()..]))
    }

    /// Starts at the number that `text` ends in.
    pub fn last_number(text: &'a [u8]) -> Self {
        let is_numeric = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'.' | b',');
        Self(&text[text.len() - text.iter().rev().take_while(is_numeric).count()..])
    }

    pub fn is_done(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub fn eat(&mut self, expected: &str) -> bool {
        self.0.strip_prefix(expected.as_bytes()).map(|rest| self.0 = rest).is_some()
    }

    #[inline(always)]
    pub fn expect(&mut self, expected: &str) -> Option<&mut Self> {
        self.eat(expected).then_some(self)
    }

    #[inline(always)]
    pub fn spaces(&mut self) -> &mut Self {
        while let [b' ', rest @ ..] = self.0 {
            self.0 = rest;
        }
        self
    }

    /// Runs `read`, and consumes nothing if it fails.
    #[inline(always)]
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut trial = *self;
        read(&mut trial).inspect(|_| *self = trial)
    }

    #[inline(always)]
    pub fn integer(&mut self) -> Option<u64> {
        let (value, len) = self.digits(0);
        (1..=DIGITS_MAX).contains(&len).then_some(value)
    }

    /// Appends the next digits to `value`, and counts them. Past `DIGITS_MAX` the value is garbage.
    #[inline(always)]
    fn digits(&mut self, mut value: u64) -> (u64, usize) {
        let mut len = 0;
        while let Some(digit @ 0..=9) = self.0.get(len).map(|byte| byte.wrapping_sub(b'0')) {
            value = value.wrapping_mul(10).wrapping_add(digit.into());
            len += 1;
        }
        self.0 = &self.0[len..];
        (value, len)
    }

    #[inline(always)]
    pub fn count(&mut self) -> Option<u32> {
        self.integer()?.try_into().ok()
    }

    #[inline(always)]
    pub fn decimal(&mut self) -> Option<Decimal> {
        let (whole, len @ 1..=DIGITS_MAX) = self.digits(0) else { return None };
        let [b'.' | b',', b'0'..=b'9', ..] = self.0 else {
            return Some(Decimal { digits: whole, divisor: 1 });
        };
        self.0 = &self.0[1..];
        let (digits, places) = self.digits(whole);
        (len + places <= DIGITS_MAX).then(|| Decimal { digits, divisor: POWERS_OF_TEN[places] })
    }

    /// A decimal that may be a hair below zero, as the difference of two timers can be.
    #[inline(always)]
    pub fn decimal_or_zero(&mut self) -> Option<Decimal> {
        let is_negative = self.eat("-");
        let number = self.decimal()?;
        Some(if is_negative { Decimal { digits: 0, ..number } } else { number })
    }

    /// Most times in G1's rows are under 10 ms, such as `0.3`, and those need no loop.
    #[inline(always)]
    fn tenths(&mut self) -> Option<Decimal> {
        let [ones @ b'0'..=b'9', b'.' | b',', tenths @ b'0'..=b'9', rest @ ..] = self.0 else {
            return None;
        };
        rest.first().filter(|next| !next.is_ascii_digit())?;
        self.0 = rest;
        Some(Decimal { digits: u64::from(10 * (ones - b'0') + (tenths - b'0')), divisor: 10 })
    }

    /// Such as `3.087ms`, `0.4 ms`, `0.022s` or `0.0126860 secs`.
    #[inline(always)]
    pub fn duration(&mut self) -> Option<Duration> {
        let number = match self.tenths() {
            Some(number) => number,
            None => self.decimal()?,
        };
        self.eat(" ");
        if self.eat("ms") {
            return number.duration(MILLISECOND);
        }
        self.expect("s")?.eat("ecs");
        number.duration(SECOND)
    }

    /// Such as `33M` or `7168.0K`, in bytes.
    #[inline]
    pub fn size(&mut self) -> Option<u64> {
        let number = self.decimal()?;
        let (unit, rest) = self.0.split_first()?;
        let power = match unit {
            b'B' => 0,
            b'K' => 1,
            b'M' => 2,
            b'G' => 3,
            b'T' => 4,
            _ => return None,
        };
        self.0 = rest;
        number.times(1 << (10 * power))
    }

    /// A size, and the capacity that may follow it. ZGC puts a percentage there instead.
    pub fn occupancy(&mut self) -> Option<(u64, Option<u64>)> {
        let used = self.size()?;
        let capacity = self.attempt(|text| text.expect("(")?.size().filter(|_| text.eat(")")));
        Some((used, capacity.or_else(|| Scanner(self.parenthesis()?).size())))
    }

    pub fn change(&mut self) -> Option<Change> {
        let (before, capacity_before) = self.occupancy()?;
        let (after, capacity) = self.expect("->")?.occupancy()?;
        Some(Change { before, after, capacity_before, capacity })
    }

    /// The inside of a parenthesis, which may hold others, as `(System.gc())` does.
    pub fn parenthesis(&mut self) -> Option<&'a [u8]> {
        let text = self.0.strip_prefix(b"(")?;
        let mut depth = 1;
        let end = memchr::memchr2_iter(b'(', b')', text).find(|&at| {
            depth += if text[at] == b'(' { 1 } else { -1 };
            depth == 0
        })?;
        self.0 = &text[end + 1..];
        Some(&text[..end])
    }

    /// The next of a run of parentheses with spaces between them.
    pub fn qualifier(&mut self) -> Option<&'a [u8]> {
        self.attempt(|text| text.spaces().parenthesis())
    }

    /// `Min: 1, Avg: 2, Max: 3, Diff: 2, Sum: 6, Workers: 3`, where JDK 8 leaves out the workers,
    /// or else a list of each worker's value.
    #[inline(always)]
    pub fn spread(mut self, workers: Option<u32>) -> Option<Spread> {
        if !self.eat("Min:") {
            return self.list();
        }
        let min = self.figure()?;
        let max = self.expect(", Avg:")?.skip_word()?.expect(" Max:")?.figure()?;
        let sum = self.expect(", Diff:")?.skip_word()?.expect(" Sum:")?.figure()?;
        self.eat(", Workers:");
        let count = self.padding().count().or(workers).filter(|&count| count > 0)?;
        Some(Spread { min, max, sum, count })
    }

    #[inline(always)]
    fn figure(&mut self) -> Option<f64> {
        match self.padding().tenths() {
            Some(number) => Some(number.value()),
            None => Some(self.decimal_or_zero()?.value()),
        }
    }

    #[inline(always)]
    fn skip_word(&mut self) -> Option<&mut Self> {
        let len = self.padding().0.iter().position(|&byte| byte == b' ')?;
        self.0 = &self.0[len..];
        Some(self)
    }

    /// The spaces before a figure, which are usually one or two.
    #[inline(always)]
    fn padding(&mut self) -> &mut Self {
        match self.0 {
            [b' ', b' ', b'0'..=b'9', ..] => self.0 = &self.0[2..],
            [b' ', b'0'..=b'9', ..] => self.0 = &self.0[1..],
            _ => return self.spaces(),
        }
        self
    }

    #[cold]
    fn list(mut self) -> Option<Spread> {
        let values = std::iter::from_fn(|| Some(self.spaces().decimal()?.value()));
        values.map(|value| Spread { min: value, max: value, sum: value, count: 1 }).reduce(
            |all, one| Spread {
                min: all.min.min(one.min),
                max: all.max.max(one.max),
                sum: all.sum + one.sum,
                count: all.count + 1,
            },
        )
    }
}

/// Lines are short and phrases many, so this beats building a searcher for each.
#[inline]
pub fn find(text: &[u8], phrase: &str) -> Option<usize> {
    let phrase = phrase.as_bytes();
    memchr::memchr_iter(*phrase.first()?, text).find(|&at| text[at..].starts_with(phrase))
}

/// Most texts differ from a phrase in their first byte, which is far cheaper to compare.
#[inline]
pub fn starts_with(text: &[u8], phrase: &str) -> bool {
    text.first() == phrase.as_bytes().first() && text.starts_with(phrase.as_bytes())
}

pub fn contains(text: &[u8], phrase: &str) -> bool {
    find(text, phrase).is_some()
}

/// The row of `table` whose key is `text`.
pub fn look_up<T: Copy>(table: &[(&str, T)], text: &[u8]) -> Option<T> {
    table.iter().find(|(key, _)| key.as_bytes() == text).map(|&(_, value)| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_exact_with_either_decimal_mark() {
        let nanos = |text: &str| Scanner(text.as_bytes()).duration().map(|time| time.as_nanos());
        assert_eq!(nanos("30.653ms"), Some(30_653_000));
        assert_eq!(nanos("22,437ms"), Some(22_437_000));
        assert_eq!(nanos("0,0441237 secs]"), Some(44_123_700));
        assert_eq!(nanos("0.010s"), Some(10_000_000));
        assert_eq!(nanos("0.3ms"), Some(300_000));
        assert_eq!(nanos("9,9 ms"), Some(9_900_000));
        for cut in ["0.3", "30.6", "30.653m", "-nanms", "99999999999999999999999ms", "99999999999s"]
        {
            assert_eq!(nanos(cut), None, "{cut}");
        }
    }

    #[test]
    fn a_comma_between_fields_is_not_a_decimal_mark() {
        let row = b"Min:  2,3, Avg: 12,4, Max: 20, Diff: 17,7, Sum: 49,6, Workers: 4";
        let expected = Spread { min: 2.3, max: 20.0, sum: 49.6, count: 4 };
        assert_eq!(Scanner(row).spread(None), Some(expected));
    }

    #[test]
    fn figures_are_read_whatever_their_padding_and_sign() {
        let row = b"Min: -0.1, Avg:0.2, Max:    1.25, Diff:  1.3, Sum: 1234.5";
        let expected = Spread { min: 0.0, max: 1.25, sum: 1234.5, count: 3 };
        assert_eq!(Scanner(row).spread(Some(3)), Some(expected));
    }

    #[test]
    fn a_percentage_is_not_a_capacity() {
        let change = Scanner(b"12M(19%)->28M(44%)").change();
        assert_eq!(change, Some(Change { before: 12 << 20, after: 28 << 20, ..Change::default() }));
    }
}
