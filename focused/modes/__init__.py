"""The kinds of run. Each puts the engine together with a frontier, a way to start and a way to end."""
