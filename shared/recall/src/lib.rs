//! The index, the ranker and context packing, free of I/O.
