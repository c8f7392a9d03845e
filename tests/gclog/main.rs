//! GC logs: the parser on recorded logs, `tenured analyze`, and following live JVMs.

mod corpus;
mod live;
mod oracle;
