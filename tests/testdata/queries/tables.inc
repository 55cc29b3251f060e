# Small tables with duplicates and NULLs. All data is invented.

statement ok
CREATE TABLE t (a BIGINT, b BIGINT, s VARCHAR)

statement ok
INSERT INTO t VALUES (1, 10, 'x'), (2, 20, 'X'), (2, 21, 'y'), (3, NULL, NULL), (NULL, 40, 'z')

statement ok
CREATE TABLE u (a BIGINT, c BIGINT, v VARCHAR)

statement ok
INSERT INTO u VALUES (1, 5, '7'), (1, 15, '8'), (2, NULL, '9'), (4, 20, 'oops'), (NULL, 10, 'no')

statement ok
CREATE TABLE vacant (a BIGINT)
