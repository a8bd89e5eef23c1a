//! The Keepsake command line.
