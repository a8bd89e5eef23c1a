//! Configuration, telemetry and shutdown for both services.
