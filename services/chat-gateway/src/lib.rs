//! Retrieves memories, replies and captures turns, over gRPC and HTTP.
