"""Which URL may be fetched next, and what each answer means for it and its host."""
