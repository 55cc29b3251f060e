# Each query of the files beside this changes its result under a filter that is wrong, or is pushed
# where it is not safe. Expected values are DuckDB's, with its join filter pushdown turned off.

# id and batch follow row order; item is scattered, with a few NULLs; promo is NULL for whole row groups.
statement ok
CREATE TABLE sales AS SELECT i AS id, CAST(i - i % 10 AS INTEGER) AS batch, CAST(CASE WHEN i % 97 =
  0 THEN NULL ELSE (i * 7919) % 5000 END AS INTEGER) AS item, CAST(i % 7 AS INTEGER) AS shop,
  CAST((i * 31) % 101 + 1 AS INTEGER) AS qty, CASE WHEN i BETWEEN 120001 AND 250000 THEN NULL ELSE i
  - i % 1000 END AS promo FROM generate_series(1, 300000) AS g(i)

statement ok
CREATE TABLE pick (id BIGINT, w INTEGER)

statement ok
INSERT INTO pick
VALUES (65536, 1), (65537, 2), (131072, 3), (131073, 4), (262145, 5), (300000, 6), (400000, 7)

statement ok
CREATE TABLE items (item INTEGER, shop INTEGER, cap INTEGER)

statement ok
INSERT INTO items VALUES (10, 1, 50), (11, 2, 20), (2500, 3, 80), (4999, 4, 10), (7000, 5, 60)

statement ok
CREATE TABLE some_null (k INTEGER)

statement ok
INSERT INTO some_null VALUES (10), (3000), (7777), (NULL)

statement ok
CREATE TABLE no_keys (k INTEGER)

statement ok
CREATE TABLE null_keys (k INTEGER)

statement ok
INSERT INTO null_keys VALUES (NULL), (NULL)

statement ok
CREATE TABLE many AS SELECT i * 37 AS id, i % 5 AS w FROM generate_series(1, 9000) AS g(i)
