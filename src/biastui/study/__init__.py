"""Where audits and the engine meet: settings -> requests -> responses -> verdicts -> metrics."""
