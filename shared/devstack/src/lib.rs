//! Installs and runs local servers for development and tests.
