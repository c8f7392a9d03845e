//! Finds the counters of a JVM that keeps them in private memory.
//!
//! HotSpot exports a table that describes its own structures, for debuggers. Each row names a type
//! and a field, and gives a static field's address. Further symbols give the layout of a row.

use std::io;
use std::ops::Range;

use crate::host::elf::{Memory, find_symbols, malformed};

/// HotSpot has about a thousand.
const MAX_ROWS: u64 = 10_000;

/// The addresses of the counters, or `None` if the JVM has made none.
pub fn find_counters(memory: &impl Memory, libjvm: u64) -> io::Result<Option<Range<u64>>> {
    let table = Table::find(memory, libjvm)?;
    let [start, len] = table.statics(memory, "PerfMemory", ["_prologue", "_capacity"])?;
    let (start, len) = (memory.word(start)?, memory.word(len)?);
    Ok((start != 0).then(|| start..start.saturating_add(len)))
}

struct Table {
    rows: u64,
    stride: u64,
    type_name_offset: u64,
    field_name_offset: u64,
    address_offset: u64,
}

impl Table {
    fn find(memory: &impl Memory, libjvm: u64) -> io::Result<Self> {
        let names = [
            "gHotSpotVMStructs",
            "gHotSpotVMStructEntryArrayStride",
            "gHotSpotVMStructEntryTypeNameOffset",
            "gHotSpotVMStructEntryFieldNameOffset",
            "gHotSpotVMStructEntryAddressOffset",
        ];
        let [rows, stride, type_name, field_name, address] =
            find_symbols(memory, libjvm, names)?.map(|symbol| memory.word(symbol));
        Ok(Self {
            rows: rows?,
            stride: stride?,
            type_name_offset: type_name?,
            field_name_offset: field_name?,
            address_offset: address?,
        })
    }

    /// The addresses of static fields of one type.
    fn statics<const N: usize>(
        &self,
        memory: &impl Memory,
        type_name: &str,
        fields: [&str; N],
    ) -> io::Result<[u64; N]> {
        let mut found = [0; N];
        for index in 0..MAX_ROWS {
            let row = self.rows.wrapping_add(index.wrapping_mul(self.stride));
            let column = |offset| memory.word(row.wrapping_add(offset));
            match column(self.type_name_offset)? {
                0 => break,
                name if is_string(memory, name, type_name) => {}
                _ => continue,
            }
            let name = column(self.field_name_offset)?;
            if let Some(position) = fields.iter().position(|field| is_string(memory, name, field)) {
                found[position] = column(self.address_offset)?;
                if !found.contains(&0) {
                    return Ok(found);
                }
            }
        }
        Err(malformed("HotSpot's table of structures does not lead to its counters"))
    }
}

fn is_string(memory: &impl Memory, address: u64, expected: &str) -> bool {
    let bytes = memory.bytes(address, expected.len() + 1);
    bytes.is_ok_and(|bytes| bytes.strip_suffix(&[0]) == Some(expected.as_bytes()))
}
