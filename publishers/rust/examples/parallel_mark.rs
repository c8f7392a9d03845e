//! A small mark-sweep collector whose marking runs on a changing number of threads.
//!
//! Run `tenured`, then `cargo run --release -p tenured-publish --example parallel_mark [COLLECTIONS]`.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;
use std::{env, thread};

use tenured_publish::{Counter, Kind, Phase, Publisher, Sizes, Unit, WorkItem, Workers, Writer};

const MOST_WORKERS: usize = 4;
const OBJECTS: usize = 200_000;
const LIST_LEN: usize = 1000;

#[derive(Default)]
struct Object {
    next: Option<usize>,
    is_marked: AtomicBool,
}

struct Heap {
    objects: Vec<Object>,
    free: Vec<usize>,
    roots: Vec<usize>,
}

impl Heap {
    fn new() -> Self {
        let objects = (0..OBJECTS).map(|_| Object::default()).collect();
        Self { objects, free: (0..OBJECTS).collect(), roots: Vec::new() }
    }

    /// The program: it fills the heap with linked lists, and keeps only the latest few.
    fn mutate(&mut self, lists_kept: usize) {
        while self.free.len() >= LIST_LEN {
            let mut head = None;
            for index in self.free.drain(self.free.len() - LIST_LEN..) {
                self.objects[index].next = head.replace(index);
            }
            self.roots.extend(head);
        }
        self.roots.drain(..self.roots.len().saturating_sub(lists_kept));
    }

    /// Marks from whichever roots no other worker has claimed, and returns how many objects.
    fn mark(&self, next_root: &AtomicUsize) -> u64 {
        let mut marked = 0;
        while let Some(&root) = self.roots.get(next_root.fetch_add(1, Relaxed)) {
            let mut next = Some(root);
            while let Some(object) = next.map(|index| &self.objects[index]) {
                marked += u64::from(!object.is_marked.swap(true, Relaxed));
                next = object.next;
            }
        }
        marked
    }

    fn sweep(&mut self) {
        let is_dead = |&index: &usize| !self.objects[index].is_marked.swap(false, Relaxed);
        self.free = (0..OBJECTS).filter(is_dead).collect();
    }

    fn sizes(&self) -> Sizes {
        let bytes = |objects: usize| Some((objects * size_of::<Object>()) as u64);
        let (heap_used, heap_max) = (bytes(OBJECTS - self.free.len()), bytes(OBJECTS));
        Sizes { heap_used, heap_capacity: heap_max, heap_max, ..Sizes::default() }
    }
}

struct Collector {
    writer: Writer,
    workers: Workers,
    mark: Phase,
    sweep: Phase,
    marked_objects: WorkItem,
    threads_started: Counter,
}

impl Collector {
    fn new(publisher: &Publisher) -> Self {
        let mark = publisher.phase(Kind::Full, "mark");
        Self {
            writer: publisher.writer(),
            workers: publisher.workers(MOST_WORKERS),
            mark,
            sweep: publisher.phase(Kind::Full, "sweep"),
            marked_objects: publisher.work_item(mark, "marked_objects"),
            threads_started: publisher.counter("threads_started", Unit::Count),
        }
    }

    fn collect(&mut self, heap: &mut Heap) {
        let mut pause = self.writer.begin(Kind::Full);
        pause.before(heap.sizes());

        // A small heap is not worth many threads. Those left out count in no statistic.
        let active = heap.roots.len().div_ceil(40).clamp(1, MOST_WORKERS);
        let (mark, marked_objects, next_root) =
            (self.mark, self.marked_objects, AtomicUsize::new(0));
        thread::scope(|scope| {
            for number in 0..active {
                let (worker, heap, next_root) = (self.workers.worker(number), &*heap, &next_root);
                scope.spawn(move || {
                    let marked = worker.time(mark, || heap.mark(next_root));
                    worker.count(marked_objects, marked);
                });
            }
        });
        self.threads_started.add(active as u64);
        // The workers have timed the marking, so this lap goes to no phase.
        pause.workers(&self.workers).lap(Phase::default());

        heap.sweep();
        pause.lap(self.sweep).after(heap.sizes());
        pause.commit();
    }
}

fn main() -> Result<(), std::num::ParseIntError> {
    let collections = env::args().nth(1).map_or(Ok(usize::MAX), |count| count.parse())?;
    let publisher =
        Publisher::builder("example").collector("mark-sweep").kinds(&[Kind::Full]).open();
    if let Some(error) = publisher.error() {
        eprintln!("running unobserved: {error}");
    }
    let (mut heap, mut collector) = (Heap::new(), Collector::new(&publisher));
    for round in 0..collections {
        heap.mutate(20 + round % 8 * 20);
        collector.collect(&mut heap);
        thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}
