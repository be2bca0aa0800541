"""Lucene and RankLib, each in a child process that holds a JVM."""
