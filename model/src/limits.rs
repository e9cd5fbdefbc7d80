//! The sizes past which a file is refused. `docs/formats.md` states them.

/// The bytes of one file.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

/// The transitions of a model that a file describes in fewer words: by determinising, by wildcards
/// or by edges between groups of states.
pub const MAX_EXPANDED: usize = 1_000_000;

/// The input bits of a KISS2 table, and the conditions in prose under one trigger.
pub const MAX_PARAMETERS: usize = 128;

/// The further files that an XMI file may refer to.
pub const MAX_LINKED_FILES: usize = 64;

/// The bytes of a workbook once it is unpacked. In memory, its cells take several times as many.
pub const MAX_WORKBOOK_BYTES: u64 = 64 << 20;

/// The sheets of a workbook that are searched for its table.
pub const MAX_SHEETS: usize = 1000;

/// The cells of a table or a workbook.
pub const MAX_CELLS: usize = 10_000_000;

/// The height of an expression's tree, and the nesting of blocks, states or elements. Whatever
/// walks a model may recurse this deep.
pub const MAX_DEPTH: usize = 256;
