//! Owns the terminal, and gives it back on every way out: a key, a signal, an error or a panic.
//!
//! Keys, answers and signals each come from a thread of their own, so a daemon that hangs never
//! makes the screen hang.

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use anyhow::Context;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event};
use tokio::signal::unix::{SignalKind, signal};

use super::app::{Answer, App};
use super::client::Client;
use crate::event::Name;
use crate::report::Listing;

/// A long list is refreshed less often, so that watching costs the daemon next to nothing.
const REST_PER_RUNTIME: Duration = Duration::from_millis(5);

enum Message {
    Input(Event),
    Answer(Answer),
    Stop,
}

pub fn run(client: Client, listing: Listing, interval: Duration) -> anyhow::Result<()> {
    let app = App::new(client.url.clone(), listing);
    let (post, messages) = mpsc::channel();
    let (ask, subjects) = mpsc::channel();
    forward_signals(post.clone())?;
    let answers = post.clone();
    thread::spawn(move || poll(&client, interval, &subjects, &answers));

    let mut terminal = ratatui::try_init().context("cannot take over the terminal; try --once")?;
    thread::spawn(
        move || while post.send(event::read().map_or(Message::Stop, Message::Input)).is_ok() {},
    );
    let outcome = interact(app, &mut terminal, &messages, &ask);
    ratatui::try_restore()?;
    Ok(outcome?)
}

fn interact(
    mut app: App,
    terminal: &mut DefaultTerminal,
    messages: &Receiver<Message>,
    ask: &Sender<Option<Name>>,
) -> io::Result<()> {
    while !app.is_done {
        terminal.draw(|frame| app.draw(frame))?;
        let subject = app.subject();
        for message in messages.recv().into_iter().chain(messages.try_iter()) {
            match message {
                Message::Input(Event::Key(key)) => app.press(key),
                // A new size needs only the next drawing.
                Message::Input(_) => {}
                Message::Answer(answer) => app.receive(answer),
                Message::Stop => return Ok(()),
            }
        }
        if app.subject() != subject {
            ask.send(app.subject()).map_err(io::Error::other)?;
        }
    }
    Ok(())
}

/// Asks about the latest subject: at once when it changes, and then at every interval.
fn poll(
    client: &Client,
    interval: Duration,
    subjects: &Receiver<Option<Name>>,
    answers: &Sender<Message>,
) {
    let (mut subject, mut rest) = (None, interval);
    loop {
        match subjects.recv_timeout(rest) {
            Ok(new) => subject = subjects.try_iter().last().unwrap_or(new),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        let answer = match &subject {
            None => client.listing().map(Answer::Listing),
            Some(pid) => client.detail(pid).map(|detail| match detail {
                Some(detail) => Answer::Detail(detail.into()),
                None => Answer::Gone(pid.clone()),
            }),
        };
        rest = match &answer {
            Ok(Answer::Listing(listing)) => {
                interval.max(REST_PER_RUNTIME * listing.runtimes.len() as u32)
            }
            _ => interval,
        };
        let answer = answer.unwrap_or_else(|error| Answer::Failure(error.to_string()));
        if answers.send(Message::Answer(answer)).is_err() {
            return;
        }
    }
}

fn forward_signals(post: Sender<Message>) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let _context = runtime.enter();
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    thread::spawn(move || {
        runtime.block_on(async {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        });
        post.send(Message::Stop)
    });
    Ok(())
}
