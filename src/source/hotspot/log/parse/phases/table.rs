//! HotSpot's words for the phases of a pause, and ours, which stay the same across JDKs.

use std::collections::HashMap;
use std::sync::LazyLock;

use foldhash::fast::FixedState;

use crate::event::step::phase::{WORKER_OTHER, WORKER_TOTAL};

pub const ROOT_REGION_WAIT: &str = "root_region_wait";
pub const PRE_EVACUATE: &str = "pre_evacuate";
pub const EVACUATE: &str = "evacuate";
pub const WORKER_WAIT: &str = "worker_wait";
pub const POST_EVACUATE: &str = "post_evacuate";
pub const REFERENCE_PROCESSING: &str = "reference_processing";
pub const WEAK_PROCESSING: &str = "weak_processing";
pub const SCAVENGE: &str = "scavenge";
pub const YOUNG_COLLECTION: &str = "young_collection";
pub const MARK: &str = "mark";
const CLASS_UNLOADING: &str = "class_unloading";
const MERGE_HEAP_ROOTS: &str = "merge_heap_roots";
const EXT_ROOT_SCANNING: &str = "ext_root_scanning";
const UPDATE_RS: &str = "update_rs";
const SCAN_HEAP_ROOTS: &str = "scan_heap_roots";
const CODE_ROOT_SCANNING: &str = "code_root_scanning";
const OBJECT_COPY: &str = "object_copy";
const TERMINATION: &str = "termination";
const OPTIONAL_EVACUATION: &str = "optional_evacuation";

/// The main phases of a full collection. Anything else that it times is a part of marking.
pub const OF_FULL_COLLECTION: [&str; 5] =
    [MARK, "prepare_compaction", "adjust_pointers", "compact", "post_compact"];

#[derive(Clone, Copy)]
pub enum Role {
    /// A main phase. Rows with the same name add up.
    Main,
    /// A finer phase, within the one named.
    Part(&'static str),
    /// A count of work, which belongs to the phase that it is indented under.
    Item,
}

/// A role, then our name and HotSpot's for each row that has it.
type Group = (Role, &'static [(&'static str, &'static [&'static str])]);

/// The rows of G1's report on a young pause, such as `Object Copy (ms): Min: ...`.
#[rustfmt::skip]
const REPORT: &[Group] = &[
    (Role::Main, &[
        (ROOT_REGION_WAIT, &["Root Region Scan Waiting"]),
        (PRE_EVACUATE, &["Pre Evacuate Collection Set"]),
        (MERGE_HEAP_ROOTS, &["Merge Heap Roots"]),
        (EVACUATE, &["Evacuate Collection Set", "Parallel Time"]),
        (EXT_ROOT_SCANNING, &["Ext Root Scanning"]),
        (UPDATE_RS, &["Update RS"]),
        (SCAN_HEAP_ROOTS, &["Scan Heap Roots", "Scan RS"]),
        (CODE_ROOT_SCANNING, &["Code Root Scan", "Code Root Scanning"]),
        (OBJECT_COPY, &["Object Copy"]),
        (TERMINATION, &["Termination"]),
        (WORKER_OTHER, &["GC Worker Other"]),
        (OPTIONAL_EVACUATION, &["Merge Optional Heap Roots", "Evacuate Optional Collection Set"]),
        (REFERENCE_PROCESSING, &["Reference Processing", "Ref Proc", "Ref Enq", "Reference Enqueuing"]),
        (WEAK_PROCESSING, &["Weak Processing"]),
        (POST_EVACUATE, &["Post Evacuate Collection Set"]),
    ]),
    (Role::Part(PRE_EVACUATE), &[
        ("retire_tlabs", &["Prepare TLABs", "JT Retire TLABs And Flush Logs", "JavaThread Retire TLABs"]),
        ("flush_card_logs", &["Concatenate Dirty Card Logs", "Non-JT Flush Logs"]),
        ("choose_collection_set", &["Choose Collection Set", "Choose CSet"]),
        ("register_regions", &["Region Register", "Humongous Register"]),
        ("prepare_heap_roots", &["Prepare Heap Roots"]),
        ("clear_claimed_marks", &["Clear Claimed Marks"]),
        ("reset_marking_state", &["Reset Marking State"]),
        ("note_start_of_mark", &["Note Start Of Mark"]),
    ]),
    (Role::Part(MERGE_HEAP_ROOTS), &[
        ("prepare_merge", &["Prepare Merge Heap Roots"]),
        ("eager_reclaim", &["Eager Reclaim"]),
        ("remembered_sets", &["Remembered Sets"]),
        ("hot_card_cache", &["Hot Card Cache"]),
        ("distribute_log_buffers", &["Distribute Log Buffers"]),
        ("log_buffers", &["Log Buffers"]),
        ("refinement_table", &["Merge Refinement Table"]),
    ]),
    (Role::Part(EVACUATE), &[(WORKER_TOTAL, &["GC Worker Total"])]),
    (Role::Part(UPDATE_RS), &[("hot_card_cache", &["Scan HCC"])]),
    (Role::Part(EXT_ROOT_SCANNING), &[
        ("thread_roots", &["Thread Roots"]),
        ("class_loader_roots", &["CLDG Roots"]),
        ("weak_class_loader_roots", &["Weak CLD Roots"]),
        ("wait_for_strong_class_loaders", &["Wait For Strong CLD"]),
        ("jni_roots", &["JNI Handles Roots", "JNI Global Roots"]),
        ("jvmti_roots", &["JVMTI Roots", "JVMTI OopStorage Roots"]),
        ("vm_global_roots", &["VM Global Roots", "Universe Roots"]),
        ("thread_storage_roots", &["Thread OopStorage Roots"]),
        ("management_roots", &["Management Roots", "ThreadService OopStorage Roots"]),
        ("string_table_roots", &["StringTable Roots"]),
        ("monitor_roots", &["ObjectSynchronizer Roots"]),
        ("system_dictionary_roots", &["SystemDictionary Roots"]),
        ("code_cache_roots", &["CodeCache Roots"]),
        ("marking_reference_roots", &["CM RefProcessor Roots"]),
        ("satb_filtering", &["SATB Filtering"]),
    ]),
    (Role::Part(OPTIONAL_EVACUATION), &[
        ("remembered_sets", &["Optional Remembered Sets"]),
        (SCAN_HEAP_ROOTS, &["Optional Scan Heap Roots", "Optional Scan RS"]),
        (CODE_ROOT_SCANNING, &["Optional Code Root Scan", "Optional Code Root Scanning"]),
        (OBJECT_COPY, &["Optional Object Copy"]),
        (TERMINATION, &["Optional Termination"]),
    ]),
    (Role::Part(REFERENCE_PROCESSING), &[
        ("reconsider_soft", &["Reconsider SoftReferences"]),
        ("soft_and_weak", &["Notify Soft/WeakReferences"]),
        ("finalizable", &["Notify and keep alive finalizable"]),
        ("phantom", &["Notify PhantomReferences"]),
    ]),
    (Role::Part(WEAK_PROCESSING), &[
        ("vm_weak", &["VM Weak"]),
        ("jni_weak", &["JNI Weak"]),
        ("jvmti_tags", &["JVMTI Tag Weak OopStorage"]),
        ("monitors", &["ObjectSynchronizer Weak"]),
        ("string_table", &["StringTable Weak"]),
        ("resolved_method_table", &["ResolvedMethodTable Weak"]),
        ("string_dedup_table", &["StringDedup Table Weak"]),
        ("string_dedup_requests_0", &["StringDedup Requests0 Weak"]),
        ("string_dedup_requests_1", &["StringDedup Requests1 Weak"]),
        ("jfr_old_objects", &["Weak JFR Old Object Samples"]),
    ]),
    (Role::Part(POST_EVACUATE), &[
        ("code_roots_fixup", &["Code Roots Fixup", "Code Root Fixup", "NMethod List Cleanup"]),
        ("code_roots_purge", &["Code Roots Purge", "Code Root Purge", "Purge Code Roots"]),
        ("code_roots_migration", &["Code Root Migration"]),
        ("clear_card_table", &["Clear Card Table", "Clear CT", "Clear Logged Cards", "Clear Pending Cards"]),
        ("merge_thread_state", &["Merge Per-Thread State", "Flush Per-Thread State"]),
        ("destroy_thread_state", &["Destroy Per-Thread State"]),
        ("code_roots_update", &["Update Code Roots"]),
        ("string_dedup", &["String Dedup Fixup", "String Deduplication"]),
        ("evacuation_failure", &[
            "Evacuation Failure", "Restore Retained Regions", "Restore Evacuation Failed Regions",
        ]),
        ("recalculate_used", &["Recalculate Used Memory"]),
        ("sample_candidates", &["Sample CSet Candidates"]),
        ("reset_hot_card_cache", &["Reset Hot Card Cache"]),
        ("restore_preserved_marks", &["Restore Preserved Marks"]),
        ("update_derived_pointers", &["DerivedPointerTable Update", "Update Derived Pointers"]),
        ("humongous_reclaim", &["Humongous Reclaim", "Eagerly Reclaim Humongous Objects"]),
        ("redirty_cards", &["Redirty Cards", "Redirty Logged Cards"]),
        ("free_collection_set", &["Free Collection Set", "Free CSet"]),
        ("rebuild_free_list", &["Rebuild Free List"]),
        ("start_collection_set", &["Start New Collection Set", "Prepare For Mutator"]),
        ("resize_tlabs", &["Resize TLABs"]),
        ("resize_heap", &["Expand Heap After Collection", "Resize Heap After Collection"]),
    ]),
    (Role::Part("evacuation_failure"), &[("remove_self_forwards", &["Remove Self Forwards"])]),
    (Role::Part("refinement_table"), &[("refinement_sweep", &["Sweep"])]),
    (Role::Part("redirty_cards"), &[("parallel_redirty", &["Parallel Redirty"])]),
    (Role::Item, &[
        ("processed_buffers", &["Processed Buffers"]),
        ("scanned_cards", &["Scanned Cards"]),
        ("skipped_cards", &["Skipped Cards"]),
        ("claimed_cards", &["Claimed Cards"]),
        ("dirty_cards", &["Dirty Cards"]),
        ("redirtied_cards", &["Redirtied Cards"]),
        ("scanned_blocks", &["Scanned Blocks"]),
        ("claimed_chunks", &["Claimed Chunks"]),
        ("found_roots", &["Found Roots"]),
        ("scanned_refs", &["Scanned Refs"]),
        ("scanned_nmethods", &["Scanned Nmethods"]),
        ("termination_attempts", &["Termination Attempts", "Optional Termination Attempts"]),
        ("merged_sparse", &["Merged Sparse"]),
        ("merged_fine", &["Merged Fine"]),
        ("merged_coarse", &["Merged Coarse"]),
        ("merged_inline", &["Merged Inline"]),
        ("merged_array", &["Merged ArrayOfCards"]),
        ("merged_howl", &["Merged Howl"]),
        ("merged_full", &["Merged Full"]),
        ("merged_howl_inline", &["Merged Howl Inline"]),
        ("merged_howl_array", &["Merged Howl ArrayOfCards"]),
        ("merged_howl_bitmap", &["Merged Howl BitMap"]),
        ("merged_howl_full", &["Merged Howl Full"]),
        ("merged_cards", &["Merged Cards", "Merged From RS Cards"]),
        ("total_cards", &["Total Cards"]),
        ("pending_cards", &["Pending Cards"]),
        ("scanned_empty_cards", &["Scanned Empty"]),
        ("to_young_cards", &["To-Young-Gen Cards"]),
        ("marked_cards", &["Marked Cards"]),
        ("copied_bytes", &["Copied Bytes"]),
        ("lab_waste_bytes", &["LAB Waste"]),
        ("lab_undo_waste_bytes", &["LAB Undo Waste"]),
        ("failure_extra_cards", &["Evac Fail Extra Cards", "Evac-Fail Cards"]),
        ("failed_regions", &["Evacuation Failure Regions", "Evacuation Failed Regions"]),
        ("pinned_regions", &["Pinned Regions"]),
        ("forwarded_objects", &["Forward Objects"]),
        ("forwarded_bytes", &["Forward Bytes"]),
        ("humongous_total", &["Humongous Total"]),
        ("humongous_candidates", &["Humongous Candidates", "Humongous Candidate"]),
        ("humongous_reclaimed", &["Humongous Reclaimed"]),
        ("dead", &["Dead"]),
        ("total", &["Total"]),
    ]),
];

/// The timers in any other pause, such as `Phase 4: Compact heap 9.200ms`.
#[rustfmt::skip]
const TIMERS: &[Group] = &[(Role::Main, &[
    (MARK, &["Phase 1: Mark live objects", "Marking Phase"]),
    (OF_FULL_COLLECTION[1], &[
        "Phase 2: Prepare for compaction", "Phase 2: Prepare compaction",
        "Phase 2: Compute new object addresses", "Summary Phase", "Forward",
    ]),
    (OF_FULL_COLLECTION[2], &["Phase 3: Adjust pointers", "Adjust Roots", "Adjust Pointers"]),
    (OF_FULL_COLLECTION[3], &["Phase 4: Compact heap", "Phase 4: Move objects", "Compaction Phase"]),
    (OF_FULL_COLLECTION[4], &["Phase 5: Reset Metadata", "Phase 5: Full GC epilog", "Post Compact"]),
    (SCAVENGE, &["Scavenge"]),
    ("finalize_marking", &["Finalize Marking"]),
    ("rescan", &["Rescan"]),
    (REFERENCE_PROCESSING, &[
        "Reference Processing", "Phase 1: Reference Processing", "GC ref-proc", "weak refs processing",
    ]),
    (WEAK_PROCESSING, &["Weak Processing", "Phase 1: Weak Processing"]),
    (CLASS_UNLOADING, &[
        "Class Unloading", "Phase 1: Class Unloading and Cleanup", "Purge Metaspace", "Unloading",
        "class unloading",
    ]),
    ("scrub_tables", &[
        "Scrub Symbol Table", "Scrub String Table", "scrub symbol table", "scrub string table",
        "scrub symbol & string tables",
    ]),
    ("flush_task_caches", &["Flush Task Caches"]),
    ("reclaim_regions", &[
        "Update Remembered Set Tracking Before Rebuild", "Reclaim Empty Regions",
        "Select For Rebuild and Reclaim Empty Regions",
    ]),
    ("finalize_cleanup", &[
        "Update Remembered Set Tracking After Rebuild", "Finalize Concurrent Mark Cleanup",
    ]),
])];

/// The phase of G1's young pauses that holds `main` in a log without workers' rows.
pub fn coarse_phase(main: &str) -> &str {
    match main {
        EXT_ROOT_SCANNING | UPDATE_RS | SCAN_HEAP_ROOTS | CODE_ROOT_SCANNING | OBJECT_COPY
        | TERMINATION | WORKER_OTHER | WORKER_WAIT => EVACUATE,
        REFERENCE_PROCESSING | WEAK_PROCESSING => POST_EVACUATE,
        _ => main,
    }
}

/// What a title stands for.
#[derive(Clone, Copy)]
pub struct Row {
    pub name: &'static str,
    pub role: Role,
    /// Its place in its table, which the titles of one phase share.
    number: usize,
}

/// A bit for each row. Rows that are 128 places apart share one.
#[derive(Default)]
pub struct RowSet([u32; 4]);

impl RowSet {
    pub const ALL: Self = Self([u32::MAX; 4]);

    /// Returns whether `row` is new to the set.
    #[inline]
    pub fn insert(&mut self, row: &Row) -> bool {
        let (word, bit) = (&mut self.0[row.number / 32 % 4], 1 << (row.number % 32));
        std::mem::replace(word, *word | bit) & bit == 0
    }
}

type Index = HashMap<&'static [u8], Row, FixedState>;

fn index(groups: &[Group]) -> Index {
    let rows = groups.iter().flat_map(|&(role, rows)| rows.iter().map(move |row| (role, row)));
    let titled = rows.zip(0..).flat_map(|((role, &(name, titles)), number)| {
        titles.iter().map(move |title| (title.as_bytes(), Row { name, role, number }))
    });
    titled.collect()
}

pub fn report_row(title: &[u8]) -> Option<&'static Row> {
    static INDEX: LazyLock<Index> = LazyLock::new(|| index(REPORT));
    INDEX.get(title)
}

pub fn timer(title: &[u8]) -> Option<&'static str> {
    static INDEX: LazyLock<Index> = LazyLock::new(|| index(TIMERS));
    INDEX.get(title).map(|row| row.name)
}
