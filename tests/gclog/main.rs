//! GC logs: the parser on recorded logs, `tenured analyze`, and following live JVMs.

mod analyze;
mod calm;
mod cases;
mod command;
mod content;
mod corpus;
mod damage;
mod evidence;
mod fixtures;
mod gate;
mod live;
mod oracle;
mod runs;
mod sets;
mod shapes;
mod times;
