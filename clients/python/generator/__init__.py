"""Writes src/keepsake_client/generated from the contract: `python -m generator`."""
