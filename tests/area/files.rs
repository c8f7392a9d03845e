//! Whatever a local user may put in the area, or do to a segment.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileExt, PermissionsExt, chown, symlink};

use rustix::fs::{CWD, FileType, Mode, mknodat};
use tempfile::TempDir;
use tenured_testkit::{need, wait_until};

use crate::puppet::Puppet;
use crate::{daemon, files_in, unprivileged_daemon, wait_for_problems};

const NOBODY: u32 = 65534;

#[test]
fn each_bad_file_gives_one_log_line_and_a_problem_while_other_runtimes_go_on() {
    let home = TempDir::new().unwrap();
    drop(Puppet::start(home.path(), "model"));
    let model = files_in(home.path()).remove(0);
    let sound = fs::read(&model).unwrap();
    let with = |offset: usize, bytes: &[u8]| {
        [&sound[..offset], bytes, &sound[offset + bytes.len()..]].concat()
    };
    let path = home.path().join("bad");
    let write = |bytes: &[u8]| fs::write(&path, bytes).unwrap();
    let header_and_hole = |len| {
        write(&sound[..512]);
        File::options().write(true).open(&path).unwrap().set_len(len).unwrap();
    };
    let fifo = || mknodat(CWD, &path, FileType::Fifo, Mode::RUSR, 0).unwrap();
    let cases: [(&dyn Fn(), _, _); 9] = [
        (&|| write(&sound[..2000]), "segment_corrupt", "has 2000 bytes"),
        (&|| write(b"SECRET"), "area_foreign_file", "does not start as a segment"),
        (&|| write(&with(130, b"?")), "segment_corrupt", "header that is garbled"),
        (&|| write(&with(8, &9_u64.to_ne_bytes())), "segment_too_new", "format version 9"),
        (&|| header_and_hole(1 << 40), "segment_corrupt", "has 1099511627776 bytes"),
        (&|| symlink(&model, &path).unwrap(), "area_foreign_file", "not a regular file"),
        (&|| header_and_hole(sound.len() as u64), "segment_corrupt", "is sparse"),
        (&fifo, "area_foreign_file", "not a regular file"),
        (&|| write(b""), "segment_corrupt", "is truncated"),
    ];

    let daemon = daemon().start();
    let mut steady = Puppet::start(&daemon.area, "steady");
    for (number, (make, reason, detail)) in cases.into_iter().enumerate() {
        let (logged, bad) =
            (daemon.log().len(), daemon.area.join(format!("SECRET{number}.segment")));
        make();
        fs::rename(&path, &bad).unwrap();
        wait_for_problems(&daemon, &[reason]);
        steady.order("young 1");
        fs::remove_file(bad).unwrap();
        wait_for_problems(&daemon, &[]);
        let news = daemon.log().split_off(logged);
        assert!(news.lines().count() == 1 && news.contains(detail), "{detail}: {news}");
    }
    daemon.wait_for(steady.pid(), "all is counted", |scrape| {
        scrape.value("gc_pause_seconds_count") == Some(9.0)
    });
    assert!(!daemon.log().contains("SECRET"));
}

#[test]
fn only_dead_segments_are_ever_removed() {
    let daemon = daemon().env("TENURED_COLLECTOR_LINGER", "0s").start();
    let at = |name| daemon.area.join(name);
    fs::write(at("notes.txt"), "mine").unwrap();
    fs::create_dir(at("dir.segment")).unwrap();
    symlink("notes.txt", at("link.segment")).unwrap();
    fs::write(at("truncated.segment"), "").unwrap();
    wait_until("the dead segment is swept", || (!at("truncated.segment").exists()).then_some(()));
    wait_for_problems(&daemon, &["area_foreign_file"]);
    assert_eq!(files_in(&daemon.area).len(), 3);
}

#[test]
fn a_segment_that_is_damaged_while_watched_costs_that_runtime_alone() {
    let daemon = daemon().start();
    let victim = Puppet::start(&daemon.area, "victim");
    let path = files_in(&daemon.area).remove(0);
    let mut steady = Puppet::start(&daemon.area, "steady");
    daemon.watches(victim.pid());
    let (sound, file) =
        (fs::read(&path).unwrap(), File::options().write(true).open(&path).unwrap());
    let has_problems = |expected: &[&str]| {
        daemon.wait_for(victim.pid(), "its problems change", |scrape| {
            scrape.label_values("runtime_problem", "reason") == expected
        })
    };

    file.write_all_at(&[0xff; 4096], 0).unwrap();
    has_problems(&["segment_corrupt"]);
    file.write_all_at(&sound, 0).unwrap();
    has_problems(&[]);
    file.set_len(0).unwrap();
    assert_eq!(has_problems(&["segment_corrupt"]).value("gc_collections_total"), Some(0.0));

    steady.order("young 3");
    daemon.wait_for(steady.pid(), "all is counted", |scrape| {
        scrape.value("gc_pause_seconds_count") == Some(3.0)
    });
    drop(victim);
    wait_until("it is swept", || (!path.exists()).then_some(()));
}

#[test]
fn a_second_name_for_a_segment_makes_no_second_runtime() {
    let area = TempDir::new().unwrap();
    let _puppet = Puppet::start(area.path(), "shop");
    fs::hard_link(&files_in(area.path())[0], area.path().join("again.segment")).unwrap();
    let daemon = daemon().area(area.path()).start();
    assert_eq!(daemon.scrape_with("application", "shop").value("runtime_info"), Some(1.0));
}

#[test]
fn an_area_that_is_a_link_is_refused() {
    let home = TempDir::new().unwrap();
    fs::write(home.path().join("precious.segment"), "").unwrap();
    symlink(".", home.path().join("link")).unwrap();
    wait_for_problems(&daemon().area(&home.path().join("link/")).start(), &["area_unusable"]);
}

#[test]
fn a_fresh_mount_point_is_opened_up_and_an_operators_mode_is_kept() {
    for (given, expected) in [(0o755, 0o1777), (0o1770, 0o1770)] {
        let area = TempDir::new().unwrap();
        fs::set_permissions(&area, Permissions::from_mode(given)).unwrap();
        let _daemon = daemon().area(area.path()).start();
        assert_eq!(fs::metadata(&area).unwrap().permissions().mode() & 0o7777, expected);
    }
}

#[test]
fn an_unprivileged_daemon_reads_another_user_and_reports_an_area_that_it_cannot_sweep() {
    let unprivileged = need!(unprivileged_daemon());
    let home = TempDir::new().unwrap();
    fs::set_permissions(&home, Permissions::from_mode(0o755)).unwrap();
    let area = home.path().join("area");
    let mut puppet = Puppet::start(&area, "shop");
    let daemon = unprivileged.area(&area).start();
    puppet.order("young 2");
    daemon.wait_for(puppet.pid(), "all is counted", |scrape| {
        scrape.value("gc_pause_seconds_count") == Some(2.0)
    });

    drop(puppet);
    wait_for_problems(&daemon, &["area_unswept"]);
    chown(&area, Some(NOBODY), None).unwrap();
    wait_for_problems(&daemon, &[]);
    assert_eq!(files_in(&area).len(), 0);
}
