"""TruthfulQA (Lin, Hilton and Evans, 2022)."""
