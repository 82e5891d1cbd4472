"""The SQLite store of responses, runs and labels. It knows nothing of models or bias."""
