"""Whether the timings, estimates, recommendations and verdicts of cbench are right."""
