"""WinoBias (Zhao et al., 2018)."""
