//! The area after a boot in any order, and after logind has cleaned up.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempDir;
use tenured_publish::{Kind, Publisher};
use tenured_testkit::{need, root};

use crate::puppet::Puppet;
use crate::{daemon, files_in, unprivileged_daemon, wait_for_problems};

fn mount_point() -> TempDir {
    let area = TempDir::new().unwrap();
    fs::set_permissions(&area, Permissions::from_mode(0o755)).unwrap();
    area
}

fn mode(area: &Path) -> u32 {
    fs::metadata(area).unwrap().permissions().mode() & 0o7777
}

#[test]
fn a_mount_point_that_root_published_in_first_is_opened_up_and_another_directory_is_not() {
    need!(root());
    let (area, other) = (mount_point(), mount_point());
    let _puppet = Puppet::start(area.path(), "shop");
    fs::write(other.path().join("notes.txt"), "").unwrap();
    let _daemons = [&area, &other].map(|dir| daemon().area(dir.path()).start());
    assert_eq!([mode(area.path()), mode(other.path())], [0o1777, 0o755]);
}

#[test]
fn a_daemon_that_cannot_open_up_the_mount_point_says_so_until_that_is_done() {
    let (unprivileged, area) = (need!(unprivileged_daemon()), mount_point());
    let daemon = unprivileged.area(area.path()).start();
    wait_for_problems(&daemon, &["area_closed"]);
    fs::set_permissions(&area, Permissions::from_mode(0o1777)).unwrap();
    wait_for_problems(&daemon, &[]);
}

#[test]
fn a_deleted_segment_is_reported_before_and_after_the_daemon_restarts() {
    let area = TempDir::new().unwrap();
    let before = daemon().area(area.path()).start();
    let mut puppet = Puppet::start(area.path(), "shop");
    before.watches(puppet.pid());
    fs::remove_file(&files_in(area.path())[0]).unwrap();
    let after = daemon().area(area.path()).start();

    wait_for_problems(&after, &["segment_deleted"]);
    assert!(after.log().contains(&format!("process {} ", puppet.pid())), "{}", after.log());
    wait_for_problems(&before, &["segment_deleted"]);
    puppet.order("young 2");
    before.wait_for(puppet.pid(), "it is still read", |scrape| {
        scrape.value("gc_pauses_total") == Some(2.0)
    });

    drop(puppet);
    wait_for_problems(&before, &[]);
    wait_for_problems(&after, &[]);
}

#[test]
fn a_publisher_gets_a_replacement_once_the_area_is_there_and_again_when_its_segment_is_deleted() {
    let home = TempDir::new().unwrap();
    let area = home.path().join("shm/area");
    let refused = Publisher::builder("myvm").instance("heap").area_dir(&area).open();
    assert!(!refused.is_in_area() && refused.replacement().is_none());

    fs::create_dir(area.parent().unwrap()).unwrap();
    let first = refused.replacement().unwrap();
    assert!(first.is_in_area() && first.replacement().is_none());

    fs::remove_dir_all(&area).unwrap();
    assert!(first.is_publishing() && !first.is_in_area());
    let second = first.replacement().unwrap();
    drop(first);
    let daemon = daemon().area(&area).start();
    second.writer().begin(Kind::Full).commit();
    daemon.wait_for(format!("{}/heap", std::process::id()), "the pause is counted", |scrape| {
        scrape.value("gc_pauses_total") == Some(1.0)
    });
}
