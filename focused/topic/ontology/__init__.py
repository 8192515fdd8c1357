"""Ontologies and thesauri: reading one, and making a topic of a branch of it."""
