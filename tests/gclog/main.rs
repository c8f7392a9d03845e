//! GC logs: the parser on recorded logs, `tenured analyze`, and following live JVMs.

mod analyze;
mod content;
mod corpus;
mod damage;
mod fixtures;
mod live;
mod oracle;
