"""What keeps collections running unattended: the topics of a folder, their jobs, schedules and webhooks."""
