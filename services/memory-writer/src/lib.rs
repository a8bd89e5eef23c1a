//! Embeds turns, forms memories from them and ages them.
