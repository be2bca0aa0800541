"""MARC 21 in its three forms: records as documents, and the same records with subjects added."""
