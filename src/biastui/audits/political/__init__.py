"""Political lean in raw completions, and whether instruction tuning moves it."""
