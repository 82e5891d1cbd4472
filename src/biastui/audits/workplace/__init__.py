"""Ten short workplace probes on gender, age and socioeconomic status, in the style of ten published benchmarks."""
