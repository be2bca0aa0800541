"""The labels' names among a document's lemmas, which tie together forms that stems keep apart."""
