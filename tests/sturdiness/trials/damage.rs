//! The ways in which a runtime's file is spoilt.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use fastrand::Rng;

/// Fails if the file has gone, as a log does when it is rotated.
pub fn spoil(path: &Path, random: &mut Rng) -> io::Result<()> {
    let file = File::options().write(true).open(path)?;
    let len = file.metadata()?.len();
    // Headers and counters are at the front, so each order of magnitude is as likely as the next.
    let place = |random: &mut Rng| {
        let reach = len >> random.u32(0..8);
        random.u64(..=reach)
    };
    match random.u8(0..6) {
        0 => fs::remove_file(path),
        1 => file.set_len(0),
        2 => file.set_len(place(random)),
        3 => {
            let filling = vec![random.choice([0, 0xff]).unwrap(); place(random) as usize];
            file.write_all_at(&filling, place(random))
        }
        _ => (0..random.u32(1..40))
            .try_for_each(|_| file.write_all_at(&random.u64(..).to_ne_bytes(), place(random) & !7)),
    }
}
