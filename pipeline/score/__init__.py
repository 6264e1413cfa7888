"""Answers a task's documents, writes the answers out, and watches the traffic."""
