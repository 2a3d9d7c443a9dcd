"""Built-in operators, sensors, hooks and triggers, a module per subject."""
