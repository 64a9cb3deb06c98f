"""Reading, schemas, atomic writing, the journal, and our own documents."""
