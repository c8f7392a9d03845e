use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Cell;
use ratatui::crossterm::event::KeyCode;

use super::app::{Answer, App};
use crate::diagnose::Severity;
use crate::event::{ExitReason, Kind};
use crate::report::{
    Detail, Exit, Finding, Listing, Pause, Phase, Split, Status, Summary, Workers,
};

fn runtime(application: &str, pid: u32, p99: Option<f32>) -> Summary {
    Summary {
        application: application.into(),
        pid: pid.to_string().into(),
        pause_p99_seconds: p99,
        uptime_seconds: 60.0,
        ..Summary::default()
    }
}

fn listing(runtimes: impl Into<Vec<Summary>>) -> Listing {
    Listing { runtimes: runtimes.into(), ..Listing::default() }
}

fn three() -> [Summary; 3] {
    [runtime("shop", 1, Some(0.01)), runtime("cart", 2, None), runtime("検索-search", 3, Some(0.5))]
}

fn pause(id: u64, duration_seconds: f32, phase: &str) -> Pause {
    let workers = Some(Workers { count: 4, min_seconds: 0.0, mean_seconds: 0.1, max_seconds: 9.0 });
    Pause {
        id,
        kind: Kind::Young,
        started_at: id as f64,
        duration_seconds,
        promoted_bytes: Some(0.0),
        promotion_padded_avg_bytes: Some(0.0),
        heap_before_bytes: Some(2e9),
        heap_after_bytes: Some(1e9),
        phases: vec![Phase { name: phase.into(), depth: 0, seconds: duration_seconds, workers }],
        ..Pause::default()
    }
}

fn detail(pauses: impl Into<Vec<Pause>>) -> Answer {
    let [summary, ..] = three();
    Answer::Detail(Box::new(Detail { summary, pauses: pauses.into(), ..Detail::default() }))
}

fn app() -> App {
    App::new("http://here".into(), listing(three()))
}

fn press(app: &mut App, keys: &str) {
    let code = |key| if key == '\n' { KeyCode::Enter } else { KeyCode::Char(key) };
    keys.chars().for_each(|key| app.press(code(key).into()));
}

fn screen(app: &mut App, width: u16, height: u16) -> String {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| app.draw(frame)).unwrap();
    terminal.backend().buffer().content.iter().map(Cell::symbol).collect()
}

fn order(app: &mut App) -> Vec<&'static str> {
    let screen = screen(app, 120, 20);
    let mut names = vec!["shop", "cart", "search"];
    names.retain(|name| screen.contains(name));
    names.sort_by_key(|name| screen.find(name));
    names
}

#[test]
fn sorting_puts_the_worst_first_and_filtering_takes_every_word() {
    let mut app = app();
    assert_eq!(order(&mut app), ["shop", "cart", "search"]);
    press(&mut app, "SSSS");
    assert_eq!(order(&mut app), ["search", "shop", "cart"]);
    press(&mut app, "/AR 3\n");
    assert_eq!(order(&mut app), ["search"]);
    press(&mut app, "/q");
    assert!(!app.is_done && order(&mut app).is_empty());
}

#[test]
fn the_information_says_why_there_is_no_forecast() {
    let why_no_heap_exhaustion = Some("Live data is not rising.".into());
    let shop = Summary { why_no_heap_exhaustion, ..runtime("shop", 1, None) };
    let mut app = App::new("http://here".into(), listing([shop]));
    press(&mut app, "\ni");
    assert!(screen(&mut app, 80, 20).contains("Live data is not rising."));
}

#[test]
fn the_selection_follows_its_runtime_when_the_order_changes() {
    let mut app = app();
    press(&mut app, "j");
    let [shop, cart, search] = three();
    app.receive(Answer::Listing(listing([search, shop, cart])));
    press(&mut app, "\n");
    assert_eq!(app.subject().unwrap(), "2");
}

#[test]
fn a_chosen_pause_stays_on_show_after_the_daemon_has_let_it_go() {
    let mut app = app();
    press(&mut app, "\n");
    app.receive(detail([pause(1, 0.1, "of_first"), pause(2, 0.9, "of_longest")]));
    assert!(screen(&mut app, 100, 30).contains("of_longest"));
    press(&mut app, "j");
    app.receive(detail([pause(200, 0.2, "of_later")]));
    assert!(screen(&mut app, 100, 30).contains("of_first"));
    press(&mut app, "m");
    assert!(screen(&mut app, 100, 30).contains("of_later"));
}

#[test]
fn any_size_can_be_drawn_and_a_narrow_one_keeps_what_matters() {
    let mut app = app();
    let narrow = screen(&mut app, 30, 8);
    assert!(narrow.contains("shop") && narrow.contains("10.0ms"), "{narrow}");
    for keys in ["", "\n"] {
        press(&mut app, keys);
        app.receive(detail([pause(1, 0.0, "instant"), pause(2, f32::MAX, "endless")]));
        for width in [0, 1, 2, 7, 20, 44, 80, 300] {
            for height in [0, 1, 3, 5, 24, 90] {
                screen(&mut app, width, height);
            }
        }
    }
}

#[test]
fn a_pid_and_a_status_are_taken_whole_and_the_count_is_of_what_is_shown() {
    let [shop, cart, _] = three();
    let runtimes =
        [Summary { status: Status::Critical, ..shop }, cart, runtime("critical-search", 12, None)];
    for (filter, expected) in [("pid 2", "cart"), ("status:critical", "shop")] {
        let mut app = App::new(String::new(), listing(runtimes.clone()));
        press(&mut app, &format!("/{filter}\n"));
        assert_eq!(order(&mut app), [expected]);
        assert!(screen(&mut app, 120, 20).contains("1 of 3 runtimes"));
    }
}

#[test]
fn one_that_died_badly_comes_before_the_healthy_with_its_reason_findings_and_advice() {
    let [shop, cart, search] = three();
    let (reason, text) = (ExitReason::HeapFull, "It died with a full heap.".into());
    let exit = Exit { reason, text, abnormal: true, time_seconds: 0.0, code: None, signal: None };
    let finding = Finding {
        rule: "heap_growing".into(),
        severity: Severity::Critical,
        text: "Live data grows.".into(),
        advice: "Find the leak.".into(),
        evidence: Default::default(),
        since_at: 0.0,
    };
    let dead =
        Summary { status: Status::Exited, exit: Some(exit), diagnosis: vec![finding], ..search };
    let runtimes = [Summary { status: Status::Warning, ..shop }, cart, dead.clone()];
    let mut app =
        App::new(String::new(), Listing { post_mortems: vec![dead], ..listing(runtimes) });
    assert_eq!(order(&mut app), ["shop", "search", "cart"]);

    press(&mut app, "j\n");
    let screen = screen(&mut app, 120, 30);
    for said in
        ["died with a full heap", "heap_growing: Live data grows.", "Advice: Find the leak."]
    {
        assert!(screen.contains(said), "{said:?} is not in {screen}");
    }
    assert!(!screen.contains("headroom"), "it does not promote: {screen}");
}

#[test]
fn the_longest_pause_of_the_hour_is_shown_with_where_its_time_went() {
    let mut app = app();
    press(&mut app, "\n");
    let split = Some(Split { cpu_seconds: 0.1, cpu_wait_seconds: 0.8, ..Split::default() });
    let Answer::Detail(mut detail) = detail([pause(500, 0.03, "of_latest")]) else {
        unreachable!()
    };
    detail.earlier_pauses = vec![Pause { split, ..pause(7, 0.9, "of_earlier") }];
    app.receive(Answer::Detail(detail));
    let screen = screen(&mut app, 100, 30);
    assert!(
        screen.contains("of_earlier") && screen.contains("800ms waiting for a CPU  100ms on a CPU")
    );
}
