"""`profiles`: lists and shows the profiles, and drafts one from a cluster's nodes."""
