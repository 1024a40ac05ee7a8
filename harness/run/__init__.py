"""One run, from its settings to its stored samples: plan, prepare, schedule, runner."""
