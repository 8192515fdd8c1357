"""How sites are treated: scope, guards, robots.txt, back-off, logins, and what each response means."""
