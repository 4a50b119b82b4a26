"""From a score to a decision: calibrations, thresholds and when to stop sampling."""
